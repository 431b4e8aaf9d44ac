// Incremental state follows each table, and a row has the time of its page.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { expectExit, range } from '../support/catalogue.ts';
import { BY_ID, INCREMENTAL_BY_ID, jsonShop, REPLACE } from '../support/json-shop.ts';

const priced = (prices, more = {}) => prices.map((price, id) => ({ id, price, ...more }));

describe('an incremental run', { concurrency: 2 }, () => {
  for (const [name, key] of Object.entries({ 'with a key': { ITEM_KEY: 'id' }, 'without a key': {} })) {
    test(`${name} keeps the unchanged rows of a MERGE_KEY group`, async (t) => {
      const [first, second, third] = priced([1, 5, 6], { brand: 'tea' });
      const pages = { '/': { items: [first, second], links: ['/more'] }, '/more': { items: [third] } };
      const shop = await jsonShop(t, pages);
      const settings = { WRITE_MODE: 'upsert', MERGE_KEY: 'brand', INCREMENTAL: true, ...key };
      await shop.passes(settings);
      first.price = 2;
      for (const _ of range(2)) {
        await shop.passes(settings);
        assert.deepEqual(shop.prices(), ['0=2', '1=5', '2=6']);
      }
    });
  }

  test('measures coverage over the unchanged items too', async (t) => {
    const items = priced(range(60).fill(4));
    const pages = Object.fromEntries(items.map((item) => [`/p/${item.id}`, { items: [item] }]));
    pages['/'] = { links: Object.keys(pages) };
    const shop = await jsonShop(t, pages);
    await shop.passes(INCREMENTAL_BY_ID);
    for (const item of items.slice(0, 4)) item.price = null;
    await shop.passes(INCREMENTAL_BY_ID);
    assert.deepEqual(shop.app.sql('SELECT count(price) AS filled FROM shop'), [{ filled: 56 }]);
  });

  test('tells apart the same key in two tables', async (t) => {
    const items = [...priced([3], { SQL_TABLE: 'products' }), ...priced([8], { SQL_TABLE: 'offers' })];
    const pages = {};
    const shop = await jsonShop(t, pages);
    for (const visit of range(3)) {
      pages['/'] = { items, visit };
      await shop.passes({ INCREMENTAL: true, ITEM_KEY: 'id' });
    }
    assert.deepEqual([shop.prices('products'), shop.prices('offers')], [['0=3'], ['0=8']]);
  });

  for (const WRITE_MODE of ['upsert', 'append']) {
    test(`fills a dropped table anew by ${WRITE_MODE}, and adds nothing to the others`, async (t) => {
      const items = [...priced([3]), { id: 1, price: 8, SQL_TABLE: 'offers' }];
      const shop = await jsonShop(t, { '/': { items } });
      await shop.passes({ ...INCREMENTAL_BY_ID, WRITE_MODE });
      shop.execute('DROP TABLE offers');
      await shop.passes({ ...INCREMENTAL_BY_ID, WRITE_MODE });
      assert.deepEqual([shop.prices(), shop.prices('offers')], [['0=3'], ['1=8']]);
    });
  }

  for (const isHidden of [false, true]) {
    test(`adds the versions again that a history has lost to its backup${isHidden ? ', behind a later row' : ''}`, async (t) => {
      const items = priced([1, 2]);
      const shop = await jsonShop(t, { '/': { items } });
      const settings = { ...INCREMENTAL_BY_ID, WRITE_MODE: 'history' };
      await shop.passes(settings);
      shop.execute('CREATE TABLE backup AS SELECT * FROM shop');
      items[0].price = 7;
      await shop.passes(settings);
      shop.execute('DELETE FROM shop; INSERT INTO shop SELECT * FROM backup');
      const now = new Date().toISOString();
      const anotherJobsRow = `UPDATE backup SET id = id + 8, scraped_time = '${now}', valid_from = '${now}';
        INSERT INTO shop SELECT * FROM backup WHERE id = 9`;
      if (isHidden) shop.execute(anotherJobsRow);
      await shop.passes(settings);
      assert.deepEqual(shop.prices().sort(), ['0=1', '0=7', '1=2', ...(isHidden ? ['9=2'] : [])]);
    });
  }

  test('adds a version again that was taken back alone', async (t) => {
    const items = priced([1, 2]);
    const shop = await jsonShop(t, { '/': { items } });
    const settings = { ...INCREMENTAL_BY_ID, WRITE_MODE: 'history' };
    await shop.passes(settings);
    for (const item of items) item.price += 6;
    await shop.passes(settings);
    shop.execute('DELETE FROM shop WHERE price = 7; UPDATE shop SET valid_to = NULL WHERE price = 1');
    await shop.passes(settings);
    assert.deepEqual(shop.prices().sort(), ['0=1', '0=7', '1=2', '1=8']);
  });

  test('notices a backup from before the runs that are kept, and only once', async (t) => {
    const items = priced([1, 2]);
    const shop = await jsonShop(t, { '/': { items } });
    const settings = { ...INCREMENTAL_BY_ID, WRITE_MODE: 'history', KEEP_RUNS: 5 };
    const restore = () => shop.execute('DELETE FROM shop; INSERT INTO shop SELECT * FROM backup');
    await shop.passes(settings);
    shop.execute('CREATE TABLE backup AS SELECT * FROM shop');
    items[0].price = 7;
    for (let night = 0; night < 8; night++) await shop.passes(settings);
    restore();
    await shop.passes(settings);
    assert.deepEqual(shop.prices().sort(), ['0=1', '0=7', '1=2']);

    items[0].price = 1;
    restore();
    assert.match(await shop.passes(settings), /= 2 exported/);
    assert.match(await shop.passes(settings), /= 0 exported/);
  });

  for (const between of [REPLACE, BY_ID]) {
    test(`restores what a plain ${between.WRITE_MODE} has written since the last one`, async (t) => {
      const pages = { '/': { items: priced([1, 2]) } };
      const shop = await jsonShop(t, pages);
      await shop.passes(INCREMENTAL_BY_ID);
      pages['/'].items = priced([7]);
      await shop.passes(between);
      pages['/'].items = priced([1, 2]);
      await shop.passes(INCREMENTAL_BY_ID);
      assert.deepEqual(shop.prices(), ['0=1', '1=2']);
    });
  }

  const viaSpider = {
    imports: "import { convert } from '../lib/money.ts';",
    parse: '*parse(response) { for (const item of response.json().items) yield convert(item); }',
  };
  const viaStage = {
    members: 'customSettings = { ITEM_PIPELINES: { money: 100 } };',
    files: {
      'pipelines/money.ts': `import { convert } from '../lib/money.ts';
        export default class { processItem(item) { return convert(item); } }`,
    },
  };
  for (const [importer, options] of Object.entries({ 'the spider': viaSpider, 'a stage': viaStage })) {
    test(`parses again after a change in a file that ${importer} imports through another`, async (t) => {
      const shop = await jsonShop(t, { '/': { items: priced([250]) } }, options);
      shop.app.write('lib/unit.ts', 'export const UNIT = 1;');
      shop.app.write(
        'lib/money.ts',
        "import { UNIT } from './unit.ts'; export const convert = (item) => ({ ...item, price: item.price / UNIT });",
      );
      await shop.passes(INCREMENTAL_BY_ID);
      shop.app.write('lib/unit.ts', 'export const UNIT = 10;');
      await shop.passes(INCREMENTAL_BY_ID);
      assert.deepEqual(shop.prices(), ['0=25']);
    });
  }
});

describe('a page from the cache', { concurrency: 2 }, () => {
  const CACHED = { HTTPCACHE_ENABLED: true };
  const rereads = {
    replay: (shop) => shop.app.run(['replay', 'shop']),
    'cached run': (shop, mode) => shop.run({ ...mode, ...CACHED }),
  };

  for (const [name, reread] of Object.entries(rereads)) {
    test(`gives its rows the time of the fetch in a ${name}`, async (t) => {
      const shop = await jsonShop(t, { '/': { items: priced([1]) } });
      const before = new Date().toISOString();
      await shop.passes(CACHED);
      const after = new Date().toISOString();
      expectExit(await reread(shop, {}), 0);
      const times = shop.app.sql('SELECT scraped_time FROM shop').map((row) => row.scraped_time);
      assert.deepEqual(
        times.map((time) => before < time && time < after),
        [true, true],
        `${times} should lie between ${before} and ${after}`,
      );
    });

    for (const [mode, exit] of [
      [BY_ID, 0],
      [REPLACE, 3],
    ]) {
      test(`does not ${mode.WRITE_MODE} a newer row in a ${name}`, async (t) => {
        const pages = { '/': { items: priced([1]) } };
        const shop = await jsonShop(t, pages);
        await shop.passes({ ...mode, ...CACHED });
        pages['/'].items = priced([2]);
        await shop.passes(mode);
        const result = await reread(shop, mode);
        assert.deepEqual(shop.prices(), ['0=2']);
        expectExit(result, exit);
      });
    }
  }

  test('is counted in the summary', async (t) => {
    const shop = await jsonShop(t, { '/': { items: priced([1]) } });
    await shop.passes(CACHED);
    assert.match(await shop.passes(CACHED, '-L', 'ERROR'), /\b1\b.*cache|cache.*\b1\b/i);
    assert.equal(shop.site.hits('/'), 1);
  });
});
