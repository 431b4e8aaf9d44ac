import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { expectExit, productPage, range } from '../support/catalogue.ts';
import { project } from '../support/project.ts';
import { gatedShop, queuedShop, says } from '../support/queued-shop.ts';
import { needsRedis, REDIS_PASSWORD } from '../support/redis.ts';
import { closedOrigin } from '../support/sockets.ts';
import { assertPaced, withProduct } from '../support/worker-spiders.ts';

/** A worker's machine, with the coordinator's code but for `changes`, and none of its settings. */
function otherMachine(t, shop, names, changes = {}) {
  const files = Object.fromEntries(names.map((name) => [name, shop.app.read(name)]));
  const machine = project(t, { ...files, ...changes });
  return { worker: (env) => shop.worker([], machine, { CRAWL_QUEUE_URL: shop.redis.url, ...env }) };
}

describe('the queue', needsRedis(), () => {
  test('a killed coordinator resumes with the same worker, which finishes its requests when it is stopped', async (t) => {
    const shop = await gatedShop(t, 100);
    const worker = shop.worker();
    const killed = shop.startShared();
    await shop.fetchMore();
    killed.child.kill('SIGKILL');
    await killed.done;

    const resumed = shop.startShared();
    await shop.fetchMore();
    worker.child.kill('SIGTERM');
    await says(worker, 'Stopping');
    shop.openUp();
    expectExit(await worker.done, 143);
    await says(resumed, 'Waiting for workers');
    shop.worker(['--workers', '2']);
    const result = await resumed.done;
    assert.doesNotMatch(expectExit(result, 0), /Repeating/);
    assert.deepEqual(shop.ids(), range(100));
    assert.equal(result.stdout, '100\n');
  });

  test('a host keeps its delay when workers come late, and a job without workers can be interrupted', async (t) => {
    const spider =
      '*start() { for (let id = 0; id < 8; id++) yield this.args.url + "p/" + id; } parse() { return {a: 1}; }';
    const shop = await queuedShop(t, { spider, settings: { DOWNLOAD_DELAY: 0.15 } });
    const lonely = shop.startShared();
    await says(lonely, 'Waiting for workers');
    await shop.redis.kill();
    lonely.child.kill('SIGINT');
    expectExit(await lonely.done, 130);

    await shop.redis.start();
    const coordinator = shop.startShared();
    await says(coordinator, 'Waiting for workers');
    shop.worker(['--workers', '2']);
    expectExit(await coordinator.done, 0);
    assert.equal(shop.site.pages().length, 8);
    assertPaced(shop.site, 150);
  });

  test('two jobs share a Redis and a worker', async (t) => {
    const shop = await queuedShop(t, {
      spider: withProduct('product(_, { id }) { return { id, tag: this.args.tag }; }'),
    });
    const jobs = ['a', 'b'].map((tag) => shop.startShared('-a', `tag=${tag}`, '-O', `${tag}.jsonl`));
    for (const job of jobs) await says(job, 'Waiting for workers');
    shop.worker();
    for (const job of jobs) expectExit(await job.done, 0);
    for (const tag of ['a', 'b']) {
      const items = shop.app.jsonLines(`${tag}.jsonl`).sort((first, second) => first.id - second.id);
      assert.deepEqual(
        items,
        range(20).map((id) => ({ id, tag })),
      );
    }
  });

  test("a worker whose middleware imports other code is refused, and one with Windows's line ends is not", async (t) => {
    const files = {
      'middlewares/stamp.ts':
        "import { STAMP } from '../lib/stamp';\nexport default (r) => { r.headers.stamp = STAMP; };",
      'lib/stamp.ts': "export const STAMP = 'new';\n",
    };
    const shop = await queuedShop(t, { files, settings: { DOWNLOADER_MIDDLEWARES: { stamp: 1 } } });
    const names = ['crawlers/shop.ts', ...Object.keys(files)];
    const coordinator = shop.startShared();
    const old = otherMachine(t, shop, names, { 'lib/stamp.ts': "export const STAMP = 'old';\n" });
    assert.match(expectExit(await old.worker().done, 2), /refused for shop.*lib\/stamp\.ts differs/);
    await says(coordinator, 'is refused');
    assert.deepEqual(shop.site.pages(), []);

    otherMachine(t, shop, names, { 'lib/stamp.ts': "export const STAMP = 'new';\r\n" }).worker();
    expectExit(await coordinator.done, 0);
    assert.deepEqual(shop.ids(), range(20));
  });

  test('credentials stay out of Redis, and a worker reads its own', async (t) => {
    const settings = { SQL_URL: 'sqlite:hidden-1.db', WAREHOUSE: 'hidden-2', API_TOKEN: 'hidden-3', LABEL: 'shown' };
    const spider = withProduct(`product(_, { id }) {
      return { label: this.settings.LABEL, token: this.settings.API_TOKEN, other: id === 1 && this.settings['WARE' + 'HOUSE'] };
    }`);
    const shop = await queuedShop(t, { count: 2, spider, settings });
    const coordinator = shop.startShared();
    await says(coordinator, 'Waiting for workers');
    shop.redis.command('SAVE');
    const dump = readFileSync(join(shop.redis.command('CONFIG', 'GET', 'dir').split('\n')[1], 'dump.rdb'), 'latin1');
    assert.match(dump, /shown/);
    assert.doesNotMatch(dump, /hidden-/);

    otherMachine(t, shop, ['crawlers/shop.ts']).worker({ CRAWL_API_TOKEN: 'its own' });
    assert.match(expectExit(await coordinator.done, 3), /WAREHOUSE is not sent to workers/);
    assert.deepEqual(shop.app.sql('SELECT label, token FROM shop', 'hidden-1.db'), [
      { label: 'shown', token: 'its own' },
    ]);
  });

  test("local files and downloads stay on the coordinator's disk", async (t) => {
    const spider = `
      *start() {
        yield 'page.html';
        yield new Request(this.args.url + 'p/2', { save: { store: 'saved', name: 'two.html' } });
      }
      parse(response) { return { id: parseInt(response.css('.price::text').get()) }; }`;
    const shop = await queuedShop(t, { spider, files: { 'page.html': productPage(1) } });
    expectExit(await shop.run(), 0);
    assert.deepEqual(shop.ids(), [1, 2]);
    assert.equal(shop.app.read('saved/two.html'), productPage(2));
  });

  test('a Redis that cannot be used is an error at the start', async (t) => {
    const shop = await queuedShop(t);
    const closed = `QUEUE_URL=${(await closedOrigin()).replace('http', 'redis')}`;
    const wrongPassword = `QUEUE_URL=${shop.redis.url.replace(REDIS_PASSWORD, 'mistaken')}`;
    assert.match(expectExit(await shop.run('-s', closed), 2), /Redis at 127.* cannot be reached.*ECONNREFUSED/);
    assert.match(expectExit(await shop.worker(['-s', wrongPassword]).done, 2), /WRONGPASS/);
    assert.match(expectExit(await shop.worker(['-s', 'QUEUE_URL=queue:6379']).done, 2), /must look like redis:/);
    assert.deepEqual(shop.site.requests, []);
  });
});
