// The runs table in any destination, and the check that each must pass.
import assert from 'node:assert/strict';
import { createBigQueryDestination } from '../../src/destinations/bigquery/bigquery-destination.ts';
import { createSqlDestination } from '../../src/destinations/sql/sql-destination.ts';
import { loggerFor } from '../../src/log/logger.ts';
import { countsIn } from '../../src/pipeline/item-counts.ts';
import { baselineIn } from '../../src/run/history.ts';
import { RunsTable } from '../../src/run/runs-table/runs-table.ts';
import { DEFAULT_SETTINGS } from '../../src/settings/schema.ts';
import { runOf, setupOf } from '../run/fixtures.ts';

// So many that their coverage passes the length of every engine's short text.
export const FIELDS = Array.from({ length: 300 }, (_, index) => `it's.field_${index}`);

export async function jobAt(t, values) {
  const warnings = [];
  const settings = { ...DEFAULT_SETTINGS, ...values };
  const spider = {
    name: 'shop',
    table: 'shop',
    logger: loggerFor((level, message) => level === 'WARNING' && warnings.push(message)),
  };
  const context = { settings, spider, logger: spider.logger };
  const destination = await (values.SQL_URL
    ? createSqlDestination(context, values.SQL_URL)
    : createBigQueryDestination(context));
  const own = destination.ownTable('_crawlpipe_runs');
  t.after(() => Promise.all([destination.close(), own.close()]));
  const tableOf = (run, { job, ...more } = {}) =>
    new RunsTable({
      job: { key: 'shop', args: {}, mask: String, settings, spider, ...job },
      run,
      sinks: [{ name: 'sql', destination }],
      earlier: [],
      ...more,
    });
  const rows = async (columns) => (await own.query(`SELECT ${columns} FROM {table} ORDER BY {run}, {table_name}`)).rows;
  return { tableOf, rows, warnings, place: destination.capabilities.place };
}

/** A run on that day of the month, with ten times as many items, and three offers. */
export function night(day, phase, state = {}) {
  const run = runOf(setupOf(), { items: day * 10, phase, ...state });
  for (const field of FIELDS) run.tables.get('').coverage.fields.set(field, { filled: day });
  countsIn(run.tables, 'offers').coverage.items = 3;
  run.callbacks.set('parse', { pages: day, empty: 1, diverted: 0 });
  return { ...run, number: day, startedAt: new Date(Date.UTC(2027, 0, day)) };
}

export async function keepsRuns(t, settings) {
  const { tableOf, rows, warnings } = await jobAt(t, settings);
  const now = night(20, 'checking');
  assert.deepEqual(await tableOf(now).history(), []);
  const runs = ['passed', 'passed', 'failed', 'passed', 'passed'].map((phase, index) => night(index + 1, phase));
  runs.push(night(6, 'passed', { cutShortBy: 'a limit' }), night(7, 'failed'));
  const named = (run, runId) => ({ ...run, state: { ...run.state, terms: { ...run.state.terms, runId } } });
  for (const run of runs) await tableOf(named(run, `it's ${run.number}`)).save({ isNew: true });
  await tableOf(night(8, 'passed'), { job: { key: 'other' } }).save({ isNew: true });

  const history = await tableOf(now).history();
  assert.deepEqual(warnings, []);
  assert.deepEqual(
    history.map(({ number, state }) => `${number} ${state.phase}`),
    ['7 failed', '5 passed', '4 passed', '2 passed'],
  );
  const figuresOf = ({ tables, callbacks }) => [
    callbacks,
    ...['', 'offers'].map((name) => ({ ...tables.get(name).coverage, firstUrl: '' })),
  ];
  assert.deepEqual(figuresOf(history[1]), figuresOf(runs[4]));

  const found = await tableOf(named(now, "it's 2")).withSameId();
  assert.deepEqual([found.id, found.startedAt], [runs[1].id, runs[1].startedAt]);
  assert.equal(await tableOf(named(now, "it's 3")).withSameId(), undefined);

  await tableOf({ ...runs[6], state: { ...runs[6].state, phase: 'accepted' } }).save({ isNew: false });
  assert.deepEqual(
    baselineIn(await tableOf(now).history()).map(({ number }) => number),
    [7],
  );
  const saved = (await rows('{run}, {table_name}, {status}, {items}')).map((row) => row.join(' '));
  assert.equal(saved.length, 16);
  assert.deepEqual(saved.slice(12, 14), ['7 offers accepted 3', '7 shop accepted 70']);
  assert.deepEqual(warnings, []);
}
