// What the tests of large batches share.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { expectExit } from './catalogue.ts';
import { project, spiderSource } from './project.ts';
import { sqlPlace } from './sql-contract.ts';
import { tableBench } from './table-bench.ts';

export const COUNT = 6000;
const ids = (count) => [...Array(count).keys()];

/** A project that writes to `url`, or else to SQLite. `item` is the source of the item with each `id`. */
export function setUp(t, url) {
  const app = project(t, { 'page.html': '' });
  const SQL_URL = url ?? `sqlite:${app.path('shop.db')}`;
  const place = sqlPlace(SQL_URL);

  function commandFor(item, { count = COUNT, ...settings } = {}) {
    const body = `table = 'items'; *parse() { for (let id = 0; id < ${count}; id++) yield ${item}; }`;
    app.write('crawlers/shop.ts', spiderSource(body));
    const flags = Object.entries({ SQL_URL, ...settings }).flatMap((entry) => ['-s', entry.join('=')]);
    return ['shop', '-a', 'url=page.html', ...flags];
  }
  return {
    start: (item, settings) => app.start(commandFor(item, settings)),
    crawl: async (item, settings, code = 0) => expectExit(await app.run(commandFor(item, settings)), code),
    sql: place.sql,
    items: tableBench(t, place).items,
  };
}

/** The tests for one of `SQL_ENGINES`. */
export function largeBatchesInto([name, options, startServer]) {
  describe(`large batches into ${name}`, options, () => {
    let server;
    after(async () => (await server)?.stop());

    async function newDatabase() {
      server ??= startServer?.();
      return (await (await server)?.database())?.url;
    }

    test('a failed write is delivered later, with its mixed kinds and halves of surrogate pairs', async (t) => {
      const { crawl, sql, items } = setUp(t, await newDatabase());
      const text = String.raw`['a\ud83d', 'whole 🙂', 'x'.repeat(70) + '\ude00'][id] ?? 'plain'`;
      const item = `{ id, text: ${text}, price: [3.7, 'N/A', null, 5][Math.min(id, 3)] }`;
      await sql('CREATE VIEW items AS SELECT 1 AS id');
      assert.match(await crawl(item, {}, 4), /ERROR .*(view|BASE TABLE|relation "items")/);
      await sql('DROP VIEW items');
      await crawl(item);
      assert.deepEqual(await items(), [
        { id: 0, text__literal: '"a\\ud83d"', price: 3.7 },
        { id: 1, text: 'whole 🙂', price__text: 'N/A' },
        { id: 2, text__literal: `"${'x'.repeat(70)}\\ude00"` },
        ...ids(COUNT)
          .slice(3)
          .map((id) => ({ id, text: 'plain', price: 5 })),
      ]);
    });

    test('upsert keeps the last item of each key, refused rows are named, and replace swaps', async (t) => {
      const { crawl, sql, items } = setUp(t, await newDatabase());
      await sql('CREATE TABLE items (id INTEGER, stock INTEGER, CONSTRAINT in_stock CHECK (stock >= 0))');
      await sql('INSERT INTO items VALUES (0, 1)');
      const item = '{ id: id === 7 ? null : id % 5000, stock: id === 4000 ? -1 : id }';
      const stderr = await crawl(item, { WRITE_MODE: 'upsert', ITEM_KEY: 'id' });
      const kept = ids(5000).filter((id) => id !== 4000);
      assert.deepEqual(
        await items(),
        kept.map((id) => ({ id, stock: id < 1000 ? id + 5000 : id })),
      );
      assert.match(stderr, /in_stock/);
      assert.match(stderr, /the key field id has no value/);

      await crawl('{ id, stock: 1 }', { WRITE_MODE: 'replace' });
      assert.deepEqual(
        await items(),
        ids(COUNT).map((id) => ({ id, stock: 1 })),
      );
    });
  });
}
