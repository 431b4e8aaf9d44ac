// The queries of the runs table. Only digests, UUIDs and plain names go into the SQL.
import type { Destination, RunInfo } from '../../delivery/destination.ts';
import type { Row } from '../../item/item.ts';
import { BASELINE_RUNS, type StoredRun } from '../history.ts';
import { type Found, select, writeRows } from '../own-tables.ts';
import { SITEMAP_SINCE } from '../state.ts';
import { RUN_TARGET } from './run-rows.ts';

const GOOD = "{status} IN ('passed', 'accepted')";
const UUID = /^[\da-f-]{36}$/;
const PLAIN_NAME = /^[\w.-]+$/;
const SEARCHED_ROWS = 10_000;

/**
 * The rows of the job's last good, complete runs and of its very last one, the newest first, but those of `run`. For a
 * narrowed run, others of its kind count as complete.
 */
export function selectRecent(table: Destination, jobId: string, run: StoredRun): Promise<Found> {
  const others = `{job_id} = '${jobId}' AND {uuid} <> '${run.id}' AND {source} <> 'archive'`;
  const narrowed = run.state.isNarrowed ? ` OR {cut_short_by} = '${SITEMAP_SINCE}'` : '';
  const good = `${GOOD} AND ({cut_short_by} IS NULL${narrowed})`;
  const goodTimes = `SELECT DISTINCT {started_at} FROM {table} WHERE ${others} AND ${good} ORDER BY {started_at} DESC`;
  const since = `SELECT MIN({started_at}) FROM (${goodTimes} {limit ${BASELINE_RUNS}}) recent`;
  const last = `SELECT MAX({started_at}) FROM {table} WHERE ${others}`;
  const wanted = `(${good} AND {started_at} >= (${since})) OR {started_at} = (${last})`;
  return select(table, `${others} AND (${wanted}) ORDER BY {started_at} DESC`);
}

/** The rows of the job's newest good run that has this `--run-id`. */
export async function selectWithId(table: Destination, jobId: string, runId: string): Promise<Found> {
  const good = `{job_id} = '${jobId}' AND ${GOOD} AND {run_id} IS NOT NULL`;
  const ids = await select(table, `${good} ORDER BY {started_at} DESC {limit ${SEARCHED_ROWS}}`, '{uuid}, {run_id}');
  const uuid = String(ids.find((row) => row.run_id === runId)?.uuid);
  return UUID.test(uuid) ? select(table, `{uuid} = '${uuid}'`) : [];
}

/** The rows of a spider's other runs, of any job, that had items for a table. The newest come first. */
export async function selectInto(table: Destination, run: RunInfo & { spider: string }, title: string): Promise<Found> {
  const names = Object.entries({ spider: run.spider, table_name: title });
  const tests = names.filter(([, name]) => PLAIN_NAME.test(name)).map(([column, name]) => `{${column}} = '${name}'`);
  const where = [`{uuid} <> '${run.id}'`, '{items} > 0', ...tests].join(' AND ');
  const wanted = '{spider}, {table_name}, {job_id}, {job}, {args}, {status}, {started_at}';
  const rows = await select(table, `${where} ORDER BY {started_at} DESC {limit ${SEARCHED_ROWS}}`, wanted);
  return rows.filter((row) => names.every(([column, name]) => row[column] === name));
}

/**
 * Where queries are billed, a run's first rows are appended: that is one free job, needs no DML, and lands once by its
 * batch's id. Only a later verdict is merged in.
 */
export async function saveRows(table: Destination, run: RunInfo, rows: readonly Row[], isNew: boolean): Promise<void> {
  const { billsQueries } = table.capabilities;
  const isAppended = billsQueries && (isNew || (await select(table, `{uuid} = '${run.id}'`)).length === 0);
  const appending = isAppended && { mode: 'append' as const, id: `run_${run.id.replaceAll('-', '')}` };
  await writeRows(table, { ...RUN_TARGET, ...appending, run: { id: run.id, startedAt: run.startedAt } }, rows);
}
