import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readDotEnv } from '../../src/project/settings-layers.ts';
import { catalogue, expectExit } from '../support/catalogue.ts';
import { project } from '../support/project.ts';

test('a # in a value of .env is kept in quotes, a comment after a space, and otherwise refused', async (t) => {
  const read = (text) => readDotEnv(project(t, { '.env': text }).dir);
  const clear = "CRAWL_A='p#1'\r\nCRAWL_B=2 # two#\r\n# CRAWL_C=a#b\r\nCRAWL_D= # none\r\nCRAWL_E=5\r\n#end";
  assert.deepEqual(await read(clear), { CRAWL_A: 'p#1', CRAWL_B: '2', CRAWL_D: '', CRAWL_E: '5' });
  for (const value of ['p#1', '#1', 'two words#1']) {
    await assert.rejects(read(`CRAWL_A=1\nCRAWL_PASSWORD=${value}`), /CRAWL_PASSWORD has a #/);
  }
});

test('files in another encoding are refused, not misread', async (t) => {
  const latin = (text) => Buffer.from(text, 'latin1');
  const app = project(t, {
    '.env': latin('CRAWL_USER_AGENT=café'),
    'a.json': latin('{ "USER_AGENT": "café" }'),
    'b.ts': latin('export default { USER_AGENT: "café" }'),
    'c.ts': Buffer.from('\uFEFFexport default {}', 'utf16le'),
    'd.ts': "import settings from './a.json'; export default settings;",
  });
  await assert.rejects(readDotEnv(app.dir), /\.env is not UTF-8/);
  app.write('.env', '');
  for (const name of ['a.json', 'b.ts', 'c.ts', 'd.ts']) {
    assert.match(expectExit(await app.run(['settings', '--settings', name]), 2), /not UTF-8/);
  }
});

test('a settings module is read however it exports, and refused if it exports no setting', async (t) => {
  const delayIn = (files) => project(t, files).run(['settings', '--get', 'DOWNLOAD_DELAY']);
  for (const files of [
    { 'settings.cjs': 'module.exports = { DOWNLOAD_DELAY: 2 };' },
    { 'settings.mts': 'export const DOWNLOAD_DELAY = 2;' },
    { 'settings.ts': 'export const DOWNLOAD_DELAY = 2; export default { RETRY_TIMES: 1 };' },
  ]) {
    assert.equal((await delayIn(files)).stdout, '2\n');
  }
  for (const source of ['const DOWNLOAD_DELAY = 2;', 'export const settings = { DOWNLOAD_DELAY: 2 };']) {
    assert.match(expectExit(await delayIn({ 'settings.ts': source }), 2), /export default defineSettings/);
  }
});

test('a destination in .env without the prefix gets a warning, unless it is set elsewhere', async (t) => {
  const { run } = await catalogue(t, { count: 1, files: { '.env': 'SQL_URL=sqlite:shop.db' } });
  assert.match(expectExit(await run(), 0), /SQL_URL in .env or the environment is not read. Name it CRAWL_SQL_URL/);
  assert.doesNotMatch(expectExit(await run('-s', 'SQL_URL=sqlite:shop.db'), 0), /is not read/);
});

test('any other setting without the prefix gets a warning, unless many programs use its name', async (t) => {
  const lines = [
    'STATE_URL=file:///state',
    'NOTIFY_URLS=http://127.0.0.1/hook',
    'WRITE_MODE=history',
    'LOG_LEVEL=info',
  ];
  const { run } = await catalogue(t, { count: 1, files: { '.env': lines.join('\n') } });
  const warned = expectExit(await run(), 0).match(/\w+(?= in .env or the environment is not read)/g);
  assert.deepEqual(warned.sort(), ['NOTIFY_URLS', 'STATE_URL', 'WRITE_MODE']);
});
