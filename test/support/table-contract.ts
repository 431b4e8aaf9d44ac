// The contract of all destinations, and what our table destinations do beyond it. Each runs it from its own test file.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { CUSTOM_WRITE_MODES } from '../../src/destinations/custom/custom-destination.ts';
import { casesFor } from '../../src/testing/contract/cases.ts';
import { SCRAPED_AT, tableBench } from './table-bench.ts';
import { HISTORY, REMOVALS } from './table-history.ts';
import { LARGE_KEYS } from './table-large-keys.ts';
import { PRICES_STAY } from './table-prices.ts';
import { roundTrip } from './table-round-trip.ts';
import { OWN_ROWS, TIMES } from './table-rules.ts';

/**
 * `harness.place(t)` gives an empty dataset or database:
 * - `create(context)`: a destination for it; `settings`: what that needs, if anything.
 * - `read(table)`: `{ columns, rows }` or nothing. Columns are `Column`s; rows are objects by column name, with cells
 *   as the destination's client gives them, and times as UTC text.
 *
 * `harness.options` go to `describe`.
 */
export function tableContract(name, harness) {
  describe(`${name} keeps the contract of table destinations`, harness.options ?? {}, () => {
    for (const [title, check] of Object.entries({
      ...casesFor(CUSTOM_WRITE_MODES),
      ...TYPES,
      ...PRICES_STAY,
      ...NAMES,
      ...WRITES,
      ...OWN_ROWS,
      ...TIMES,
      ...HISTORY,
      ...REMOVALS,
      ...LARGE_KEYS,
    })) {
      test(title, async (t) => check(tableBench(t, await harness.place(t))));
    }
  });
}

const UPSERT = { settings: { WRITE_MODE: 'upsert', ITEM_KEY: ['id'] } };
const MERGE = { settings: { WRITE_MODE: 'upsert', MERGE_KEY: ['file'] } };
const REPLACE = { settings: { WRITE_MODE: 'replace' } };
const PRICES = [
  { id: 1, price: 5 },
  { id: 2, price: 3.7 },
  { id: 3, price: 'N/A' },
];
const STORED_PRICES = [PRICES[0], PRICES[1], { id: 3, price__text: 'N/A' }];

const ids = (...numbers) => numbers.map((id) => ({ id }));

const TYPES = {
  async 'values keep their kind'({ load, read }) {
    const plain = { id: 1, ratio: 0.1, ok: false, zip: '01234', day: '2024-09-01', big: 2n ** 63n - 1n };
    const nested = { blob: new Uint8Array([0, 255, 92]), tags: ['a', 'b'], author: { name: 'Ann', born: 1901 } };
    await load([{ ...plain, ...nested, at: SCRAPED_AT }]);
    const { kinds, items } = await read();
    assert.deepEqual(items, [{ ...plain, ...nested, at: '2024-09-01T12:00:00.123000Z' }]);
    assert.deepEqual([kinds.big, kinds.ratio, kinds.zip, kinds.day], ['integer', 'float', 'text', 'text']);
  },

  async 'a late field adds a column, and a null fixes no type'({ start, read }) {
    const job = await start();
    await job.write([{ id: 1, late: null }]);
    assert.equal((await read()).kinds.late, undefined);
    const { changes } = await job.write([{ id: 2, late: 0.5, author: { name: 'Ann' } }]);
    await job.write([{ id: 3, author: { born: 1901 } }]);
    assert.match(changes.join(), /new column late \(float\)/);
    const expected = [{ id: 1 }, { id: 2, late: 0.5, author: { name: 'Ann' } }, { id: 3, author: { born: 1901 } }];
    assert.deepEqual((await read()).items, expected);
  },

  async 'the item schema decides types'({ load, read }) {
    const properties = {
      id: { type: 'integer' },
      price: { type: 'number' },
      note: { type: ['string', 'null'] },
      at: { type: 'string', format: 'date-time' },
    };
    await load([{ id: 1, price: 5, at: '2013-07-18T12:07:29.876459+02:00' }], { itemSchema: { properties } });
    const { kinds, items } = await read();
    assert.deepEqual([kinds.price, kinds.note, kinds.at], ['float', 'text', 'timestamp']);
    assert.deepEqual(items, [{ id: 1, price: 5, at: '2013-07-18T10:07:29.876459Z' }]);
  },

  async 'mixed values give a float column and a sibling'({ load, read }) {
    const { changes } = await load(PRICES.toReversed());
    assert.match(changes.join(), /kept in price__text/);
    assert.deepEqual((await read()).items, STORED_PRICES);
    assert.equal((await read()).kinds.price, 'float');
  },

  async 'mixed values give the same over several runs'({ load, read }) {
    for (const item of PRICES) await load([item]);
    assert.deepEqual((await read()).items, STORED_PRICES);
    assert.equal((await read()).kinds.price, 'float');
  },

  async 'a plan names a widening, and makes none'({ start, load, read }) {
    await load([{ price: 5n }], REPLACE);
    const job = await start();
    const plan = await job.destination.plan(job.batchOf([{ price: 1.5 }]));
    assert.match(plan.changes.join(), /price widened from integer to float/);
    assert.equal((await read()).kinds.price, 'integer');
  },

  async 'a column is not widened when that would round a stored value'({ load, items }) {
    await load([{ id: 1, size: 2n ** 53n + 1n }]);
    await load([{ id: 2, size: 0.5 }]);
    assert.deepEqual(await items(), [
      { id: 1, size: 2n ** 53n + 1n },
      { id: 2, size__float: 0.5 },
    ]);
  },

  'arbitrary items come back whole, in any order and batches': roundTrip,
};

const NAMES = {
  async 'similar names are all kept, under names that stay the same'({ load, read }) {
    const long = 'x'.repeat(1100);
    const fields = ['fee%', 'fee$', 'Name', 'name', '価格', '名前', `${long}a`, `${long}b`, '', 'xmin', 'end ', '🙂'];
    const itemOf = (id, names) => ({ id, ...Object.fromEntries(names.map((name) => [name, `of ${name.slice(-9)}`])) });
    await load([itemOf(1, ['fee$', 'name'])]);
    await load([itemOf(2, fields)]);
    await load([itemOf(3, fields.toReversed()), itemOf(4, ['Name', 'fee%'])]);

    const { items } = await read();
    assert.equal(Object.keys(items[1]).length, fields.length + 1);
    assert.deepEqual(
      items.map((item) => Object.keys(item).length),
      [3, 13, 13, 3],
    );
    for (const { id, ...item } of items) assert.deepEqual({ ...items[1], ...item }, items[1]);
  },

  async 'names keep their letter case, and queries can name them'({ start, read }) {
    const job = await start({ table: 'Largest_banks' });
    await job.write([10, 20, 60].map((id) => ({ Name: `Bank ${id}`, MC_USD_Billion: id + 0.5 })));
    const { kinds } = await read('Largest_banks');
    assert.deepEqual(Object.keys(kinds), ['Name', 'MC_USD_Billion', 'scraped_time', 'scraper']);
    const mean = await job.destination.query('SELECT AVG({MC_USD_Billion}) FROM {table}');
    assert.equal(Number(mean.rows[0][0]), 30.5);
    const first = await job.destination.query('SELECT {Name} FROM {table} ORDER BY {Name} {limit 2}');
    assert.deepEqual(first, { columns: ['Name'], rows: [['Bank 10'], ['Bank 20']] });
  },

  async 'text that looks like code stays text'({ load, items }) {
    const texts = [
      `'); DROP TABLE items;--`,
      '"a" `b` [c]',
      '{{projectId}}',
      '=SUM(A1)',
      '$1 ? :a @b \\',
      'a.b as c',
      '🙂',
    ];
    await load([Object.fromEntries(texts.map((text) => [text, text]))]);
    assert.deepEqual(Object.values((await items())[0]), texts);
  },

  async "rows get their time and spider, and an item's own field is not overwritten"({ start, read }) {
    const job = await start();
    await job.write([{ id: 1, scraper: 'mine' }], { scrapedAt: SCRAPED_AT });
    await job.write([{ id: 2 }], { scrapedAt: SCRAPED_AT });
    const ours = { scraped_time: '2024-09-01T12:00:00.123000Z', _scraper: 'shop' };
    const { rows } = await read();
    assert.deepEqual(
      rows.sort((a, b) => a.id - b.id),
      [
        { id: 1, scraper: 'mine', ...ours },
        { id: 2, ...ours },
      ],
    );
  },
};

const WRITES = {
  async 'a first batch that is refused whole makes no table, and the next one lands'({ start, items }) {
    const job = await start(UPSERT);
    const refused = [{ row: { stray: 1 }, reason: 'the key field id has no value' }];
    assert.deepEqual(await job.write([{ stray: 1 }]), { refused, changes: [] });
    assert.equal(await job.destination.inspect({}), undefined);
    await job.write([{ id: 1 }]);
    assert.deepEqual(await items(), [{ id: 1 }]);
  },

  async "MERGE_KEY replaces a group's rows of earlier runs"({ start, load, items }) {
    const rows = (file, ...numbers) => numbers.map((id) => ({ id, file }));
    await load([...rows('a', 1, 2, 3), ...rows('b', 4)], MERGE);
    const job = await start(MERGE);
    await job.write(rows('a', 5));
    await (await start({ ...MERGE, run: job.run })).write(rows('a', 6));
    assert.deepEqual(await items(), [...rows('b', 4), ...rows('a', 5, 6)]);
  },

  async 'a replace without any row makes no table'({ start, read }) {
    await (await start(REPLACE)).finish({ hasBatches: false });
    assert.equal(await read(), undefined);
  },

  async 'two writers create, alter and upsert one table at once'({ start, items }) {
    const jobs = [await start(UPSERT), await start(UPSERT)];
    await Promise.all(
      jobs.map(async (job, writer) => {
        for (let step = 0; step < 3; step++) {
          await job.write([1, 2, 3 + step].map((id) => ({ id, [`extra_${writer}_${step}`]: 1, size: step / 2 })));
        }
      }),
    );
    assert.deepEqual(
      (await items()).map(({ id }) => id),
      [1, 2, 3, 4, 5],
    );
  },

  async 'a plan names the changes and writes nothing'({ start, read }) {
    const job = await start();
    assert.match((await job.destination.plan(job.batchOf(ids('a')))).changes.join(), /new table with id \(text\)/);
    assert.equal(await read(), undefined);

    await job.write(ids('a'));
    const before = await read();
    const plan = await job.destination.plan(job.batchOf([{ id: 'b', late: true }]));
    assert.match(plan.changes.join(), /new column late \(boolean\)/);
    assert.deepEqual(await read(), before);
  },
};
