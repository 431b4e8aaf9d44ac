// Batches of thousands of rows are stored by column, and SQL writes them in a thread.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { COUNT, largeBatchesInto, setUp } from '../support/large-batches.ts';
import { project, spiderSource } from '../support/project.ts';
import { SQL_ENGINES } from '../support/sql-servers.ts';

const [SQLITE] = SQL_ENGINES;

largeBatchesInto(SQLITE);

test('Ctrl-C between batches loses and doubles no row', async (t) => {
  const { start, crawl, sql } = setUp(t);
  const count = 100_000;
  const { child, done } = start('{ id }', { count });
  const counts = () => sql('SELECT COUNT(*) AS n, COUNT(DISTINCT id) AS ids FROM items');
  const landed = async () => Number((await counts().catch(() => undefined))?.[0][0] ?? 0);
  while (child.exitCode === null && (await landed()) === 0) await sleep(20);
  child.kill('SIGINT');
  const { code, stderr } = await done;
  // The run may have been past its last row, or the process already exiting.
  assert.ok(code === 130 || /Run 1 of shop finished/.test(stderr), stderr);
  if (code === 130) await crawl('{ id }', { count });
  assert.deepEqual((await counts())[0].map(Number), [count, count]);
});

test("a stage's options need not be plain data", async (t) => {
  const body = `customSettings = { SQL_TABLE: 'chosen', ITEM_PIPELINES: { pass: { order: 1, least: 5n, test() {} } } };
    *parse() { for (let id = 0; id < ${COUNT}; id++) yield { id }; }`;
  const files = { 'crawlers/shop.ts': spiderSource(body), 'pipelines/pass.ts': 'export default (item) => item;' };
  const app = project(t, { ...files, 'page.html': '' });
  const { code, stderr } = await app.run(['shop', '-a', 'url=page.html']);
  assert.equal(code, 0, stderr);
  assert.deepEqual(app.sql('SELECT COUNT(*) AS n FROM chosen'), [{ n: COUNT }]);
});

test('a schema change is in the summary although the process was killed just after making it', async (t) => {
  // Each message from the writer thread passes here first, and `written` follows the batch's transaction.
  const killer = `const { Worker } = require('node:worker_threads');
    const { emit } = Worker.prototype;
    Worker.prototype.emit = function (name, value, ...rest) {
      if (name === 'message' && value?.written) process.kill(process.pid, 'SIGKILL');
      return emit.call(this, name, value, ...rest);
    };`;
  const spider = spiderSource(`*parse() { for (let id = 0; id < ${COUNT}; id++) yield { id }; }`);
  const app = project(t, { 'crawlers/shop.ts': spider, 'killer.cjs': killer, 'page.html': '' });
  const words = ['shop', '-a', 'url=page.html'];
  assert.equal((await app.run(words, { nodeOptions: ['--require', './killer.cjs'] })).signal, 'SIGKILL');
  assert.match((await app.run(words)).stderr, /shop: new table with id/);
  assert.deepEqual(app.sql('SELECT COUNT(*) AS n FROM shop'), [{ n: COUNT }]);
});
