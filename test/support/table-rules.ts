// The part of the contract of table destinations that says which rows a write may delete or overwrite.
import assert from 'node:assert/strict';
import { chunkOf } from './targets.ts';

const UPSERT = { settings: { WRITE_MODE: 'upsert', ITEM_KEY: ['id'] } };
const MERGE = { settings: { WRITE_MODE: 'upsert', MERGE_KEY: ['file'] } };
const BOTH = { settings: { ...MERGE.settings, ITEM_KEY: ['id'] } };
const REPLACE = { settings: { WRITE_MODE: 'replace' } };
const OTHER = "o'ther\\";

const day = (number) => new Date(Date.UTC(2024, 0, number));
const on = (number) => ({ scrapedAt: day(number) });
const ids = (...numbers) => numbers.map((id) => ({ id }));
const rows = (file, ...numbers) => numbers.map((id) => ({ id, file }));

export const OWN_ROWS = {
  async 'one run writes its tables in different modes'({ start, load, items }) {
    for (const table of ['items', 'offers', 'reviews']) await load(ids(1, 2), { table });
    const job = await start();
    const offers = { route: job.destination.routeOf({ SQL_TABLE: 'offers' }), mode: 'upsert', key: ['id'] };
    const reviews = { route: job.destination.routeOf({ BIGQUERY_TABLE: 'reviews' }), mode: 'replace' };
    for (const target of [{}, offers, reviews]) await job.write(ids(2), target);
    for (const target of [{}, offers, reviews]) await job.finish(target);
    assert.deepEqual([await items(), await items('offers'), await items('reviews')], [ids(1, 2, 2), ids(1, 2), ids(2)]);
    assert.match(job.destination.labelOf(offers.route), /offers$/);
  },

  async 'an upsert leaves one row of a key that appends have repeated'({ load, items }) {
    await load(ids(1, 1, 2, 2, 3));
    await load(ids(1, 3), UPSERT);
    assert.deepEqual(await items(), ids(1, 2, 2, 3));
  },

  async "two spiders that replace at once keep each other's rows, whatever their columns"({ start, load, items }) {
    const other = await start({ ...REPLACE, name: OTHER });
    await other.write([{ id: 1, price: 'N/A', note: 'x' }]);
    const later = { id: 'later', startedAt: new Date(Date.now() + 1000) };
    const job = await start({ ...REPLACE, run: later });
    await job.write([{ id: 2, price: 5 }]);
    await job.finish();
    await other.finish();
    const theirs = { id: 1, price__text: 'N/A', note: 'x' };
    assert.deepEqual(await items(), [theirs, { id: 2, price: 5 }]);

    await load(ids(3), REPLACE);
    assert.deepEqual(await items(), [theirs, { id: 3 }]);
    await (await start({ ...REPLACE, name: OTHER })).finish({ hasBatches: false });
    assert.deepEqual(await items(), ids(3));
  },

  async "another spider's rows stay when the name column moves"({ load, read }) {
    await load(ids(1), { ...REPLACE, name: OTHER });
    await load([{ id: 2, scraper: 'mine' }], REPLACE);
    await load([{ id: 3, scraper: 'mine' }], REPLACE);
    assert.deepEqual(
      (await read()).items.map(({ id }) => id),
      [1, 3],
    );
  },

  async "a merge key clears only the spider's own rows, and no kept group"({ start, load, items }) {
    await load(rows('a', 1), { ...MERGE, name: OTHER });
    await load([...rows('a', 2), ...rows('b', 3)], MERGE);
    const job = await start(MERGE);
    await job.write([...rows('a', 4), ...rows('b', 5)], { keptGroups: [{ file: 'b' }] });
    await job.write(rows('b', 6));
    assert.deepEqual(
      (await items()).map(({ id }) => id),
      [1, 3, 4, 5, 6],
    );
  },

  async "inspect and countGroups count the spider's own rows"({ start, load }) {
    const job = await start(MERGE);
    const groups = [{ file: 'a' }, { file: "b'" }, { file: 'c' }, { file: null }];
    assert.equal(await job.destination.inspect({}), undefined);
    assert.deepEqual(await job.countGroups(groups), [0, 0, 0, 0]);

    await load(rows('a', 1), { ...MERGE, ...on(9), name: OTHER });
    await load(rows('a', 2, 3), { ...MERGE, ...on(1) });
    await load(rows("b'", 4), { ...MERGE, ...on(2) });
    assert.deepEqual(await job.destination.inspect({}), { rows: 3, newestAt: day(2) });
    assert.deepEqual(await job.countGroups(groups), [2, 1, 0, 0]);

    await job.write(rows('a', 5), on(3));
    const many = Array.from({ length: 30_000 }, (_, number) => ({ file: `file ${number}` }));
    assert.deepEqual(await job.countGroups([...groups, ...many]), [0, 1, 0, 0, ...many.map(() => 0)]);
  },

  async 'groups are found by keys of every kind'({ start, load }) {
    const group = { number: 7, ratio: 0.5, ok: true, at: day(1), blob: new Uint8Array([1, 2]) };
    const options = { settings: { WRITE_MODE: 'upsert', MERGE_KEY: Object.keys(group) } };
    await load([group, group], options);
    assert.deepEqual(await (await start(options)).countGroups([group, { ...group, ok: false }]), [2, 0]);
  },

  async 'a plan gives what the write gives'({ start, load }) {
    await load([{ id: 1, price: 5 }], { ...UPSERT, ...on(2) });
    const job = await start(UPSERT);
    const batch = job.batchOf([{ id: 1 }, { id: 2, price: 'N/A' }, { price: 1 }], on(1));
    const plan = await job.destination.plan(batch);
    assert.deepEqual([plan.refused.length, plan.displaced, plan.outdated], [1, { price: 1 }, 1]);
    assert.deepEqual(await job.destination.write(batch), plan);
  },
};

export const TIMES = {
  async 'the rows that are left out as older are counted, each time'({ start, load }) {
    const version = (text, ...numbers) => numbers.map((id) => ({ id, text }));
    await load(version('stored', 1, 2), { ...UPSERT, ...on(5) });
    const job = await start(UPSERT);
    const chunks = [chunkOf(version('new', 2, 3), day(5)), chunkOf(version('old', 1, 3, 4), day(4))];
    const batch = job.batchOf([], { chunks });
    assert.equal((await job.destination.write(batch)).outdated, 2);
    assert.equal((await job.destination.write(batch)).outdated, 2);
  },

  async 'large batches of older rows are left out too, also after an append'({ start, load }) {
    const many = ids(...Array(1100).keys());
    await load(many.slice(1), { ...UPSERT, ...on(2) });
    await load(ids(0), on(9));
    assert.equal((await (await start(UPSERT)).write(many, on(1))).outdated, 1100);
    assert.equal((await (await start(UPSERT)).write(many, on(3))).outdated, 1);
  },

  async 'a group is cleared once in a run whose rows are older than its start'({ start, load, items }) {
    await load(rows('a', 1), { ...MERGE, ...on(1) });
    const job = await start(MERGE);
    await job.write(rows('a', 2), on(3));
    await (await start({ ...MERGE, run: job.run })).write(rows('a', 3), on(2));
    assert.deepEqual(await items(), rows('a', 2, 3));
  },

  async 'a group that was fetched later stays whole for the rest of the run'({ start, load, items }) {
    await load([...rows('a', 1, 2), ...rows('b', 3)], { ...MERGE, ...on(5) });
    const job = await start(MERGE);
    assert.equal((await job.write([...rows('a', 4), ...rows('c', 5)], on(4))).outdated, 1);
    const resumed = await start({ ...MERGE, run: job.run });
    assert.equal((await resumed.write([...rows('a', 6), ...rows('b', 7)], on(5))).outdated, 1);
    assert.deepEqual(await items(), [...rows('a', 1, 2), ...rows('c', 5), ...rows('b', 7)]);
  },

  async 'clearing a group never deletes the newer row of a key that is left out'({ start, load, items }) {
    await load(rows('a', 1), { ...BOTH, ...on(5) });
    const chunks = [chunkOf(rows('a', 1), day(4)), chunkOf(rows('a', 2), day(6))];
    assert.equal((await (await start(BOTH)).write([], { chunks })).outdated, 1);
    assert.deepEqual(await items(), rows('a', 1, 2));
  },
};
