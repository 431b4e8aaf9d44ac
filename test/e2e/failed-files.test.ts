import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { catalogue, expectExit, productPage, range } from '../support/catalogue.ts';
import { limitFileSize, needsFileSizeLimit } from '../support/file-size-limit.ts';
import { BY_ID, INCREMENTAL_BY_ID, jsonShop } from '../support/json-shop.ts';

const MEGABYTE = 1024 * 1024;

/** Each of three pages has two items. The file of item `id` is at `/p/<100 + id>`. */
const SPIDER = `
  *parse(response) { yield* response.followAll({ css: 'a', callback: this.product }); }
  *product(response) {
    const first = 2 * response.url.split('/').at(-1);
    for (const id of [first, first + 1]) yield { id, file_urls: [{ url: response.urljoin(String(100 + id)), name: id + '.bin' }] };
  }`;

const taggedPage = (id, { headers }) =>
  headers['if-none-match'] ? 304 : { headers: { etag: '"same"' }, body: productPage(id) };

async function shopWith(t, file, settings) {
  const shop = await catalogue(t, {
    count: 3,
    spider: SPIDER,
    page: (id, request) => (id < 100 ? taggedPage(id, request) : file(id - 100)),
    settings: {
      ITEM_PIPELINES: { dedupe: 1, files: 2 },
      RETRY_TIMES: 0,
      CHECKS: { maxFailedRatio: null },
      ...settings,
    },
  });
  return {
    ...shop,
    filesById: () =>
      shop.app
        .jsonLines('out.jsonl')
        .map(({ id, files }) => [id, files.length])
        .sort(),
    async retry(code) {
      expectExit(await shop.app.run(['retry', 'shop', '--stats', 'stats.json']), code);
      const stats = JSON.parse(shop.app.read('stats.json'));
      return ['ok', 'failed', 'pending'].map((name) => stats[`requests/${name}`]);
    },
  };
}

describe("a stage's failed downloads", { concurrency: 2 }, () => {
  test('a full disk fails the run, and a retry gives each item once with its file', needsFileSizeLimit(), async (t) => {
    const shop = await shopWith(t, (id) => 'x'.repeat(id === 3 ? 5 * MEGABYTE : 10));
    const { child, done } = shop.start('-o', 'out.jsonl');
    limitFileSize(child, 4 * MEGABYTE);
    expectExit(await done, 3);
    assert.deepEqual(
      shop.filesById(),
      [0, 1, 4, 5].map((id) => [id, 1]),
    );

    assert.deepEqual((await shop.retry(0)).slice(1), [0, 0]);
    assert.deepEqual(
      shop.filesById(),
      range(6).map((id) => [id, 1]),
    );
    assert.equal(shop.app.read('storage/files/3.bin').length, 5 * MEGABYTE);
  });

  test('a retry fetches a file that its host had refused, and repeats no row', async (t) => {
    let isDown = true;
    const shop = await shopWith(t, (id) => (id === 3 && isDown ? 503 : `file ${id}`));
    assert.match(expectExit(await shop.run('-o', 'out.jsonl'), 0), /crawl retry shop/);
    assert.deepEqual(await shop.retry(0), [9, 1, 0]);

    isDown = false;
    assert.deepEqual(await shop.retry(0), [10, 0, 0]);
    assert.equal(shop.app.read('storage/files/3.bin'), 'file 3');
    assert.deepEqual(
      shop.filesById(),
      range(6).map((id) => [id, id === 3 ? 0 : 1]),
    );
    assert.deepEqual([shop.site.hits('/p/1'), shop.site.hits('/p/103')], [1, 3]);
  });

  test('a broken file does not fail a run for the reason that the other files are stored', async (t) => {
    const shop = await shopWith(t, (id) => (id === 3 ? 403 : `file ${id}`), { CHECKS: { maxFailedRatio: 0.15 } });
    for (const _ of [1, 2]) expectExit(await shop.run(), 0);
  });

  test('a retry adds the files to the rows that a failed run holds', async (t) => {
    let isDown = true;
    const shop = await shopWith(t, (id) => (isDown && id > 1 ? 503 : `file ${id}`), {
      CHECKS: {},
      WRITE_MODE: 'replace',
    });
    expectExit(await shop.run('-O', 'out.jsonl'), 3);
    isDown = false;
    assert.deepEqual(await shop.retry(0), [10, 0, 0]);
    assert.deepEqual(
      shop.filesById(),
      range(6).map((id) => [id, 1]),
    );
  });

  test('a retry or the next incremental run adds the file to an upserted row', async (t) => {
    const down = new Set([3, 4]);
    const settings = { WRITE_MODE: 'upsert', ITEM_KEY: 'id', INCREMENTAL: true };
    const shop = await shopWith(t, (id) => (down.has(id) ? 503 : `file ${id}`), settings);
    const paths = () =>
      shop.app.sql("SELECT files ->> '$[0].path' AS path FROM shop ORDER BY id").map(({ path }) => path);
    expectExit(await shop.run(), 0);
    down.delete(3);
    assert.deepEqual(await shop.retry(0), [9, 1, 0]);
    assert.deepEqual(paths(), ['0.bin', '1.bin', '2.bin', '3.bin', null, '5.bin']);

    down.clear();
    expectExit(await shop.run(), 0);
    assert.deepEqual(
      paths(),
      range(6).map((id) => `${id}.bin`),
    );
  });

  test('an incremental run downloads the expired files of unchanged pages', async (t) => {
    const settings = { WRITE_MODE: 'upsert', ITEM_KEY: 'id', INCREMENTAL: true, FILES_EXPIRES: 0 };
    let downloads = 0;
    const shop = await shopWith(t, () => `file ${++downloads}`, settings);
    expectExit(await shop.run(), 0);
    expectExit(await shop.run(), 0);
    assert.equal(downloads, 12);
  });

  test('a missing file hides no removal, and an item that is dropped for it is not removed', async (t) => {
    const pages = { '/a': 'A', '/b': 'B', '/c': 'C' };
    const stage = `import { DropItem } from 'crawlpipe';
      export default (item) => { if (item.id === 'a' && item.files.length === 0) throw new DropItem('no file'); return item; };`;
    const shop = await jsonShop(t, pages, { files: { 'pipelines/strict.ts': stage } });
    const list = (...ids) => ({ items: ids.map((id) => ({ id, price: 1, file_urls: [shop.site.url(`/${id}`)] })) });
    const stages = { files: 1, strict: 2 };
    const settings = { ...BY_ID, ON_REMOVED: 'delete', ITEM_PIPELINES: stages, FILES_EXPIRES: 0 };
    const CHECKS = { maxFailedRatio: null };
    pages['/'] = list('a', 'b', 'c');
    await shop.passes(settings);
    Object.assign(pages, { '/': list('a', 'b'), '/b': 403 });
    await shop.passes({ ...settings, CHECKS });
    assert.deepEqual(shop.prices(), ['a=1', 'b=1']);

    Object.assign(pages, { '/a': 503, '/b': 'B' });
    await shop.passes({ ...settings, CHECKS: { ...CHECKS, maxCountDrop: null } });
    pages['/a'] = 'A';
    expectExit(await shop.app.run(['retry', 'shop']), 0);
    assert.deepEqual(shop.prices(), ['a=1', 'b=1']);
  });

  test("the next incremental run repeats what a stage of the user's could not fetch", async (t) => {
    const stage = `export default class {
      constructor({ fetch }) { this.fetch = fetch; }
      async processItem(item) {
        const reply = await this.fetch(item.source);
        return { ...item, price: reply.status === 200 ? reply.json().price : 0 };
      }
    }`;
    const pages = { '/price': 503 };
    const shop = await jsonShop(t, pages, { files: { 'pipelines/priced.ts': stage } });
    pages['/'] = { items: [{ id: 'a', source: shop.site.url('/price') }] };
    const settings = { ...INCREMENTAL_BY_ID, ITEM_PIPELINES: { priced: 1 }, CHECKS: { maxFailedRatio: null } };
    await shop.passes(settings);
    pages['/price'] = { price: 2 };
    await shop.passes(settings);
    assert.deepEqual(shop.prices(), ['a=2']);
  });
});
