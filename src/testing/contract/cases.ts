// What every destination must do, for each write mode that it supports.
import assert from 'node:assert/strict';
import type { Row } from '../../item/item.ts';
import { type Bench, chunkOf, newCheckpoint, type RunOptions } from './bench.ts';

type Cases = Readonly<Record<string, (bench: Bench) => Promise<void>>>;

const UPSERT: RunOptions = { settings: { WRITE_MODE: 'upsert', ITEM_KEY: ['id'] } };
const REPLACE: RunOptions = { settings: { WRITE_MODE: 'replace' } };

const ids = (...numbers: number[]) => numbers.map((id) => ({ id }));
const day = (number: number) => new Date(Date.UTC(2024, 0, number));

const APPENDS: Cases = {
  async 'each batch adds its rows, even if another batch had the same ones'({ start, load, items }) {
    await load(ids(1, 2));
    const job = await start();
    await job.write(ids(2));
    await job.write(ids(2));
    assert.deepEqual(await items(), ids(1, 2, 2, 2));
  },

  async 'a repeated batch is harmless, also in a new process'({ start, items }) {
    const job = await start();
    const batch = job.batchOf(ids(1, 1, 2));
    await job.destination.write(batch);
    await job.destination.write(batch);
    await (await start({ run: job.run })).destination.write(batch);
    assert.deepEqual(await items(), ids(1, 1, 2));
  },

  async 'a batch that comes again after those of another job is harmless'({ start, load, items }) {
    const job = await start();
    const batch = job.batchOf(ids(1));
    await job.destination.write(batch);
    await load(ids(2));
    await (await start({ run: job.run })).destination.write(batch);
    assert.deepEqual(await items(), ids(1, 2));
  },

  async 'an item is routed to its own table'({ start, items }) {
    const job = await start();
    await job.write(ids(1), { route: job.destination.routeOf({ BIGQUERY_TABLE: 'others' }) });
    assert.equal(job.destination.routeOf({ BIGQUERY_TABLE: 'items' }), undefined);
    assert.deepEqual([await items('others'), await items()], [ids(1), []]);
  },

  async 'text comes back as it was, also where it looks like code'({ load, items }) {
    const texts = [`'); DROP TABLE items;--`, '"a" `b` [c]', '$1 ? :a @b \\', 'two\nlines\t', '01234', '価格 🙂'];
    const rows = texts.map((text, id) => ({ id, text }));
    await load(rows);
    assert.deepEqual(await items(), rows);
  },

  async 'a row with a bigint, a Date, bytes or nested values lands'({ load, items }) {
    const values = { big: 2n ** 62n, at: day(1), blob: Uint8Array.of(0, 255), seller: { tags: ['a'] } };
    await load([{ id: 1, ...values }]);
    const fields = (await items()).map((item) => Object.keys(item).sort());
    assert.deepEqual(fields, [['at', 'big', 'blob', 'id', 'seller']]);
  },
};

const UPSERTS: Cases = {
  async 'in an upsert the last item replaces the whole row'({ load, items }) {
    const priced = (id: string, price: number | string) => ({ id, price });
    await load([{ ...priced('a', 1), note: 'old' }, priced('b', 'N/A'), priced('c', 3)], UPSERT);
    await load([priced('a', 8), priced('b', 2), priced('A', 4), priced('a', 9)], UPSERT);
    assert.deepEqual(await items(), [priced('A', 4), priced('a', 9), priced('b', 2), priced('c', 3)]);
  },

  async 'a key may have several fields'({ load, items }) {
    const options: RunOptions = { settings: { ...UPSERT.settings, ITEM_KEY: ['shop', 'sku'] } };
    const offer = (id: number, shop: string, sku: string) => ({ id, shop, sku });
    await load([offer(1, 'a', 'b,c'), offer(2, 'a,b', 'c'), offer(3, 'a', 'c')], options);
    await load([offer(4, 'a', 'c')], options);
    assert.deepEqual(await items(), [offer(1, 'a', 'b,c'), offer(2, 'a,b', 'c'), offer(4, 'a', 'c')]);
  },

  async 'a row without its key is refused, each time, and the rest lands'({ start, items }) {
    const job = await start(UPSERT);
    const batch = job.batchOf([{ id: 1 }, { id: null, stray: 1 }, { id: 2 }]);
    const refused = [{ row: { id: null, stray: 1 }, reason: 'the key field id has no value' }];
    assert.deepEqual((await job.destination.write(batch)).refused, refused);
    assert.deepEqual((await job.destination.write(batch)).refused, refused);
    assert.deepEqual(await items(), ids(1, 2));
  },

  async 'a row with a blank key is refused, unless another part of the key has a value'({ start, items }) {
    const job = await start({ settings: { ...UPSERT.settings, ITEM_KEY: ['id', 'size'] } });
    const [blank, kept] = [
      { id: '', size: ' ' },
      // A space, as Oracle cannot store empty text.
      { id: ' ', size: 'M' },
    ];
    const { refused } = await job.destination.write(job.batchOf([blank, kept]));
    assert.deepEqual(
      refused.map(({ row }) => row),
      [blank],
    );
    // Oracle has its own reason for empty text, but spaces have the same one everywhere.
    const spaces = { id: ' ', size: ' ' };
    const second = await job.destination.write(job.batchOf([spaces]));
    assert.deepEqual(second.refused, [{ row: spaces, reason: 'the key id, size is blank' }]);
    assert.deepEqual(await items(), [kept]);
  },

  async 'an older row never overwrites a newer one'({ start, load, items }) {
    const version = (text: string, ...numbers: number[]) => numbers.map((id) => ({ id, text }));
    await load(version('stored', 1, 2), { ...UPSERT, scrapedAt: day(5) });
    const chunks = [chunkOf(version('new', 2, 3), day(5)), chunkOf(version('old', 1, 3, 4), day(4))];
    await (await start(UPSERT)).write([], { chunks });
    assert.deepEqual(await items(), [...version('stored', 1), ...version('new', 2, 3), ...version('old', 4)]);
  },
};

const REPLACES: Cases = {
  async 'replace shows the old rows until it finishes, and may finish twice'({ start, load, items }) {
    await load([{ id: 1, price: 5 }], REPLACE);
    const abandoned = await start(REPLACE);
    await abandoned.write(ids(9));
    const job = await start(REPLACE);
    const rows: Row[] = [
      { id: 2, price: 3.7 },
      { id: 3, late: 'x' },
    ];
    for (const row of rows) await job.write([row]);
    assert.deepEqual(await items(), [{ id: 1, price: 5 }]);

    await job.finish();
    await job.finish();
    assert.deepEqual(await items(), rows);
  },

  async 'a replace that is killed after a batch, and again after its swap, has each row once'({ start, items }) {
    const killed = await start(REPLACE);
    const batch = killed.batchOf(ids(1, 2));
    await killed.destination.write(batch);
    const resumed = await start({ ...REPLACE, run: killed.run });
    await resumed.destination.write(batch);

    // The kill comes when the rows are in, and before that is noted.
    const checkpoint = newCheckpoint();
    async function save(note: Row): Promise<void> {
      if ((await items()).length > 0) throw new Error('killed');
      await checkpoint.save(note);
    }
    await resumed.finish({ rows: 2, checkpoint: { ...checkpoint, save } }).catch((error) => {
      if (!/killed/.test(error.message)) throw error;
    });
    await (await start({ ...REPLACE, run: killed.run })).finish({ rows: 2, checkpoint });
    assert.deepEqual(await items(), ids(1, 2));
  },

  async 'a replace without any row empties the table, once'({ start, load, items }) {
    await load(ids(1));
    const job = await start(REPLACE);
    await job.finish({ hasBatches: false });
    assert.deepEqual(await items(), []);
    await load(ids(2));
    await job.finish({ hasBatches: false });
    assert.deepEqual(await items(), ids(2));
  },

  async 'a replace leaves the default table alone when its rows went elsewhere'({ start, load, items }) {
    await load(ids(1));
    const job = await start(REPLACE);
    await job.write(ids(2), { route: { table: 'other' } });
    await job.finish({ route: { table: 'other' } });
    assert.deepEqual([await items(), await items('other')], [ids(1), ids(2)]);
  },

  async "a replace counts and removes its own spider's rows, and no others"({ start, load, items }) {
    await load(ids(1, 2), REPLACE);
    await load(ids(3), { ...REPLACE, name: 'other' });
    const job = await start(REPLACE);
    await job.write(ids(4));
    assert.equal((await job.destination.inspect?.({}))?.rows, 2);
    await job.finish();
    assert.deepEqual(await items(), ids(3, 4));
  },
};

const CASES: Readonly<Record<string, Cases>> = { append: APPENDS, upsert: UPSERTS, replace: REPLACES };

export function casesFor(modes: readonly string[]): Cases {
  return Object.assign({}, ...modes.map((mode) => CASES[mode]));
}
