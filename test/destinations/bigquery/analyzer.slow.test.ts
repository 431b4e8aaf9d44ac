// Every statement that the exporter sends goes to Google's analyzer too, with the tables as they are at that moment.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { exporterFor, newRun } from '../../support/bigquery/exporter.ts';
import { startBigQuery } from '../../support/bigquery/server.ts';
import { needsZetaSql, startZetaSql } from '../../support/bigquery/zetasql.ts';
import { targetOf } from '../../support/targets.ts';

const runOn = (day) => newRun(new Date(Date.UTC(2024, 0, day)));
const locked = (kinds) => `Begin Update ${kinds} Commit`;
const AWKWARD = 'it\'s "a" \\ `b`\n\t; -- 価格 😀 \u2028';
const ITEM = { select: true, seller: { name: 'Ann', tags: ['a'] }, offers: [{ n: 1 }], mixed: [1, 'a'], price: 1 };
const KEYS = { STRING: AWKWARD, INTEGER: -7, FLOAT: 1.5, BOOLEAN: true, DATE: '2024-01-01', NUMERIC: '1.25' };

describe("Google's analyzer", needsZetaSql(), () => {
  let zetasql;
  before(async () => {
    zetasql = await startZetaSql();
  });
  after(() => zetasql.stop());

  async function analyzed(t, settings, spider) {
    const bigquery = await startBigQuery(t, { pollsUntilDone: 0 });
    const kinds = new Set();
    const faults = [];
    async function inspect({ body }) {
      const sql = body.configuration.query?.query;
      if (sql === undefined) return;
      await zetasql.analyze(sql, bigquery.tables().map(bigquery.table)).then(
        (found) => kinds.add(found.join(' ')),
        (error) => faults.push(`${error.details} in ${sql}`),
      );
    }
    bigquery.fail('jobs.insert', inspect, { times: Infinity });
    const exporter = await exporterFor(t, { ...bigquery.settings(), ...settings }, { name: AWKWARD, ...spider });
    const accepts = (...wanted) => assert.deepEqual([faults, [...kinds].sort()], [[], wanted.sort()]);
    return { bigquery, ...exporter, accepts };
  }

  test('refuses bad syntax, an unknown column and a wrong type', async (t) => {
    const { bigquery } = await analyzed(t);
    bigquery.createTable('scraped.items', [{ name: 'n', type: 'INTEGER' }]);
    for (const where of ['n = = 1', 'm = 1', "n = 'a'"]) {
      const sql = `SELECT 1; DELETE FROM \`test-project.scraped.items\` WHERE ${where}`;
      await assert.rejects(zetasql.analyze(sql, [bigquery.table('scraped.items')]), { code: 3 });
    }
  });

  test('accepts a widening, an inspection and a query', async (t) => {
    const { write, destination, accepts } = await analyzed(t, {}, { table: 'café list-1' });
    await write([ITEM]);
    await write([{ price: 1.5 }]);
    await destination.inspect({});
    await destination.query('SELECT {select} FROM {table} ORDER BY {price} {limit 5}');
    accepts('Query', 'Alter');
  });

  test('accepts an upsert of a key that appends have repeated', async (t) => {
    const { bigquery, write, accepts } = await analyzed(t);
    await write([ITEM, ITEM]);
    const settings = { ...bigquery.settings(), WRITE_MODE: 'upsert', ITEM_KEY: ['price', 'select'] };
    await (await exporterFor(t, settings, { name: AWKWARD })).write([ITEM]);
    accepts('Query', locked('Delete Merge'));
  });

  test('accepts a replace, also of a table whose items have a field called scraper', async (t) => {
    const { write, finish, accepts } = await analyzed(t, { WRITE_MODE: 'replace' });
    for (const [index, item] of [ITEM, { ...ITEM, scraper: 'own', price: 1.5 }].entries()) {
      const run = runOn(index + 1);
      await write([item], { run });
      await finish({ run });
    }
    accepts('Begin Delete Insert Commit', 'Query', 'Alter');
  });

  test('accepts what precedes a corrected schema, and an upsert by an exact key', async (t) => {
    const { bigquery, write, accepts } = await analyzed(t);
    await write([ITEM]);
    const itemSchema = { properties: { price: { multipleOf: 0.01 }, rate: { multipleOf: 1e-12 } } };
    for (const own of [{ WRITE_MODE: 'replace' }, { WRITE_MODE: 'upsert', MERGE_KEY: ['price', 'rate'] }]) {
      const exporter = await exporterFor(t, { ...bigquery.settings(), ...own }, { name: AWKWARD, itemSchema });
      await exporter.write([{ price: 0.1 + 0.2, rate: 1e-12 }]);
      await exporter.finish();
    }
    assert.equal(bigquery.table('scraped.items').schema.fields.find(({ name }) => name === 'price').type, 'NUMERIC');
    accepts('Query', locked('Delete Insert'));
  });

  test("accepts the sandbox's replace, and each kind of partition filter", async (t) => {
    const { bigquery, write, finish, destination, accepts } = await analyzed(t, { WRITE_MODE: 'replace' });
    const keys = { WRITE_MODE: 'upsert', MERGE_KEY: ['at'], ITEM_KEY: ['at'] };
    const upsert = await exporterFor(t, { ...bigquery.settings(), ...keys }, { name: AWKWARD });
    const layouts = [
      ['DATE', 'at'],
      ['DATETIME', 'at'],
      ['TIMESTAMP', 'at'],
      ['DATE', undefined],
    ];
    for (const [index, [type, field]] of layouts.entries()) {
      const route = { table: `t${index}` };
      const layout = { timePartitioning: { type: 'DAY', field }, requirePartitionFilter: true };
      bigquery.createTable(`scraped.${route.table}`, [{ name: 'at', type }], layout);
      bigquery.rules.sandbox = false;
      for (const price of [1, 1.5]) await upsert.write([{ at: new Date(0), price }], { route, run: newRun() });
      await destination.inspect(route);
      bigquery.rules.sandbox = true;
      await write([ITEM], { route });
      await finish({ route });
    }
    accepts('Query', 'Alter', locked('Delete Merge'), 'Begin Delete Insert Commit');
  });

  /** With keys of every type, and in a table that demands a filter on its partitions. */
  async function withEachKey(bigquery, work) {
    for (const [type, id] of Object.entries(KEYS)) {
      const layout = type === 'DATE' && {
        timePartitioning: { type: 'DAY', field: 'id' },
        requirePartitionFilter: true,
      };
      bigquery.createTable(`scraped.${type}`, [{ name: 'id', type }], layout || undefined);
      await work({ table: type }, id);
    }
  }

  async function removeAll(destination, settings, route, day) {
    const target = { ...targetOf(settings), route };
    const { startedAt: at, id } = runOn(day);
    const current = await destination.currentKeys(target, at);
    await destination.remove({ ...target, run: { id, startedAt: at }, keys: [current.keyAt(0)], at });
  }

  test('accepts each step of a history', async (t) => {
    const settings = { WRITE_MODE: 'history', ITEM_KEY: ['id', 'select'] };
    const { bigquery, write, destination, accepts } = await analyzed(t, settings);
    await withEachKey(bigquery, async (route, id) => {
      // The last two come from the second one's page, so they correct it and then take it back.
      for (const [index, price] of [1, 2, 3, 1].entries()) {
        await write([{ ...ITEM, id, price }], { run: runOn(Math.min(index + 1, 2)), route });
      }
      await removeAll(destination, settings, route, 3);
    });
    const scripts = ['Insert', 'Update Insert', 'Delete Insert', 'Delete Update Insert'];
    accepts('Query', locked('Update'), ...scripts.map(locked));
  });

  for (const [ON_REMOVED, statement] of Object.entries({ mark: 'Update', delete: 'Delete' })) {
    test(`accepts removals by ${ON_REMOVED}`, async (t) => {
      const settings = { WRITE_MODE: 'upsert', ITEM_KEY: ['id'], ON_REMOVED };
      const { bigquery, write, destination, accepts } = await analyzed(t, settings);
      await withEachKey(bigquery, async (route, id) => {
        await write([{ ...ITEM, id }], { run: runOn(1), route });
        await removeAll(destination, settings, route, 2);
        await write([{ ...ITEM, id }], { run: runOn(3), route });
      });
      accepts('Query', locked('Merge'), locked(statement));
    });
  }

  const WRITES = [
    [{ ITEM_KEY: ['id', 'select'] }, 'Merge'],
    [{ MERGE_KEY: ['id'] }, 'Delete Insert'],
    [{ MERGE_KEY: ['id'], ITEM_KEY: ['price'] }, 'Delete Merge'],
  ];
  for (const [keys, statement] of WRITES) {
    test(`accepts an upsert by ${Object.keys(keys).join(' and ')}, with keys and times of every type`, async (t) => {
      const { bigquery, write, accepts } = await analyzed(t, { WRITE_MODE: 'upsert', ...keys });
      for (const [index, [type, id]] of Object.entries(KEYS).entries()) {
        const time = { name: 'scraped_time', type: ['TIMESTAMP', 'DATETIME', 'STRING'][index % 3] };
        bigquery.createTable(`scraped.${type}`, [{ name: 'id', type }, time]);
        // The last run is older than the table's rows, so it notes an outdated group and then reads its note.
        const late = runOn(1);
        for (const run of [runOn(2), runOn(3), late, late])
          await write([{ ...ITEM, id }], { run, route: { table: type } });
      }
      accepts('Query', locked(statement));
    });
  }
});
