import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { catalogue, expectExit, productPage, range, until } from '../support/catalogue.ts';
import { assertPaced, withProduct } from '../support/worker-spiders.ts';

const THREAD_ID = "process.getBuiltinModule('node:worker_threads').threadId";

test('threads run callbacks and middlewares, with the settings, and report their log and stats', async (t) => {
  const shop = await catalogue(t, {
    count: 40,
    spider: withProduct(`
      *product(response, { id }) {
        this.stats.inc('shop/products');
        if (id === 3) this.logger.warning('The key is ' + this.settings.API_TOKEN);
        yield { id, thread: ${THREAD_ID}, label: this.settings.LABEL(id), at: new Date(0), big: 2n ** 60n };
      }`),
    files: {
      'other.ts': "export default { LABEL: (id) => 'no. ' + id, DOWNLOADER_MIDDLEWARES: { stamp: 1 } };",
      'middlewares/stamp.ts': `export default (request) => { request.headers['x-thread'] = ${THREAD_ID}; };`,
    },
  });
  const words = ['--workers', '2', '--settings', 'other.ts', '-s', 'API_TOKEN=hunter22', '--stats', 'stats.json'];
  const log = expectExit(await shop.run(...words), 0);

  assert.deepEqual(shop.ids(), range(40));
  assert.deepEqual(shop.app.sql('SELECT id FROM shop WHERE thread = 0'), []);
  assert.deepEqual(shop.app.sql('SELECT label, CAST(big AS TEXT) AS big FROM shop WHERE id = 7'), [
    { label: 'no. 7', big: String(2n ** 60n) },
  ]);
  assert.ok(shop.site.pages().every(({ headers }) => headers['x-thread'] > 0));
  assert.match(log, /WARNING The key is \*\*\*/);
  assert.equal(JSON.parse(shop.app.read('stats.json'))['shop/products'], 40);
});

test('a page that crashes its thread fails alone, and the others are repeated', async (t) => {
  const spider = withProduct(`
    async *product(response, { id }) {
      yield { id };
      if (id === 2) process.exit(7);
      await new Promise((resolve) => setTimeout(resolve, 20));
    }`);
  const shop = await catalogue(t, { count: 30, spider });
  const log = expectExit(await shop.run('--workers', '1'), 0);

  assert.deepEqual(shop.ids(), range(30).toSpliced(2, 1));
  assert.equal(shop.site.hits('/p/2'), 4);
  assert.match(log, /worker died 4 times.*exited with 7/);
});

test('a large output arrives whole and in order, and counts only if its callback ends', async (t) => {
  const spider = withProduct(`
    *product(response, { id }) {
      for (let row = 0; row < 9000; row++) yield { id, row, text: 'x'.repeat(1000) };
      if (id === 1) throw new Error('too late');
    }`);
  const shop = await catalogue(t, { count: 2, spider });
  expectExit(await shop.run('--workers', '1'), 3);
  const rows = shop.app.sql('SELECT id * 10000 + "row" AS place FROM shop ORDER BY rowid');
  assert.deepEqual(
    rows.map(({ place }) => place),
    range(9000),
  );
});

test('Ctrl-C lets the threads finish their requests, and a resume fetches none again', async (t) => {
  const held = [];
  const shop = await catalogue(t, {
    page: (id) => new Promise((resolve) => held.push(() => resolve(productPage(id)))),
  });
  const running = shop.startShared('--workers', '2');
  await until(() => held.length === 8);
  running.child.kill('SIGINT');
  await until(() => running.output.stderr.includes('Stopping'));
  shop.state.page = productPage;
  for (const answer of held) answer();
  expectExit(await running.done, 130);
  assert.equal(shop.ids().length, 8);

  expectExit(await shop.run(), 0);
  assert.deepEqual(shop.ids(), range(20));
  assert.equal(shop.site.pages().length, 21);
});

test('requests do not pile up behind a busy thread and reach a paced host together', async (t) => {
  const spider = withProduct(`
    *product(response, { id }) {
      if (id === 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000);
      yield { id };
    }`);
  const shop = await catalogue(t, { count: 6, spider, settings: { DOWNLOAD_DELAY: 0.15 } });
  expectExit(await shop.run('--workers', '1'), 0);
  assertPaced(shop.site, 150);
});

test('a spider that cannot be loaded in a thread ends the run with the cause', async (t) => {
  const spider = `here = ${THREAD_ID} === 0 || process.chdir('.');`;
  const shop = await catalogue(t, { spider });
  assert.match(expectExit(await shop.run('--workers', '1'), 2), /A worker thread cannot start.*chdir/);
  assert.deepEqual(shop.site.pages(), []);
});

test('the library runs a named spider in threads and lets the process end, and refuses a bare class', async (t) => {
  const shop = await catalogue(t, { count: 5 });
  const program = `
    import { crawl, Spider } from '${new URL('../../dist/index.js', import.meta.url)}';
    await crawl(class Bare extends Spider {}, { WORKERS: 1 }).catch((error) => console.log(error.message));
    await crawl('shop', { WORKERS: 1 }, { args: { url: '${shop.site.url()}' } });`;
  const options = { cwd: shop.app.dir, timeout: 120_000 };
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], options);
  assert.match(stdout, /given as a class\. Give its name or the path of its file/);
  assert.deepEqual(shop.ids(), range(5));
});
