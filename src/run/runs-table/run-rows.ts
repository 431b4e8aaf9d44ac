// A run as rows of the runs table, one for each table of its items, and such rows as runs again.
import { scryptSync } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { digest } from '../../delivery/schema/names.ts';
import { millisecondsOf } from '../../destinations/table/stored-values.ts';
import type { Row } from '../../item/item.ts';
import { maskData } from '../../log/secrets.ts';
import { type Coverage, emptyCoverage, shareOf } from '../../pipeline/coverage.ts';
import { countsIn } from '../../pipeline/item-counts.ts';
import { type Job, quickKeyOf } from '../../project/job.ts';
import { DEFAULT_TABLE } from '../../project/tables.ts';
import { newRunRecord } from '../../stats/run-record.ts';
import { totalsOf } from '../../stats/totals.ts';
import { standingOf } from '../checks/evidence.ts';
import { outputsOf, type StoredRun } from '../history.ts';
import { COUNT, jsonIn, ownTargetOf, TEXT, TIME } from '../own-tables.ts';
import { titleIn } from '../run-stats.ts';
import { limitOf, newRunState, type RunPhase, SITEMAP_SINCE, statusOf } from '../state.ts';
import type { Source } from '../terms.ts';

const JOB_ID_LENGTH = 32;
/** Every engine takes this much text in one column, at four bytes a character. */
const MAX_MESSAGE = 1000;

/** What differs from spider to spider is JSON text, so that the columns are the same in every engine and stay so. */
const COLUMNS = {
  uuid: TEXT,
  table_name: TEXT,
  spider: TEXT,
  job: TEXT,
  args: TEXT,
  job_id: TEXT,
  run: COUNT,
  run_id: TEXT,
  source: TEXT,
  status: TEXT,
  cut_short_by: TEXT,
  failed_checks: TEXT,
  message: TEXT,
  started_at: TIME,
  finished_at: TIME,
  elapsed_secs: { type: 'number' },
  requests: COUNT,
  requests_ok: COUNT,
  requests_failed: COUNT,
  requests_skipped: COUNT,
  items: COUNT,
  items_exported: COUNT,
  items_unchanged: COUNT,
  items_dropped: COUNT,
  items_rejected: COUNT,
  coverage: TEXT,
  callbacks: TEXT,
};

type Column = keyof typeof COLUMNS;

export const RUN_TARGET = ownTargetOf(['uuid', 'table_name'] satisfies Column[], COLUMNS);

/** Names a job with its default table, in hexadecimal digits, which go into any engine's SQL as they are. */
export function jobIdOf({ key, args, jobName, mask }: Job, defaultTable: string): string {
  const identity = JSON.stringify([quickKeyOf({ key, args }), defaultTable]);
  if (jobName !== undefined || isDeepStrictEqual(maskData(args, mask), args)) return digest(identity, JOB_ID_LENGTH);
  // That key is a quick digest of a secret argument, against which the table's readers could test guesses.
  return scryptSync(identity, 'crawlpipe', JOB_ID_LENGTH / 2).toString('hex');
}

/** The rows for one sink. A table that has joined a run never leaves it, so a later verdict replaces every row. */
export function rowsOf(run: StoredRun, sink: string, job: Job): Record<Column, Row[string]>[] {
  const { failedChecks, terms } = run.state;
  const totals = totalsOf(run);
  const text = (value = '') => [...job.mask(value)].slice(0, MAX_MESSAGE).join('') || null;
  const ofRun = {
    uuid: run.id,
    spider: run.spider,
    job: terms.jobName ?? null,
    args: JSON.stringify(run.args),
    job_id: jobIdOf(job, run.defaultTable),
    run: run.number,
    run_id: text(terms.runId),
    source: terms.source,
    status: statusOf(run.state),
    cut_short_by: text(limitOf(run.state)),
    failed_checks: text([...new Set(failedChecks.map(({ name }) => name))].join(', ')),
    message: text(failedChecks.map(({ message }) => message).join(' ')),
    started_at: run.startedAt,
    finished_at: run.activeAt,
    elapsed_secs: run.elapsedSecs,
    requests: totals.requests,
    requests_ok: totals.ok,
    requests_failed: totals.failed,
    requests_skipped: totals.skipped,
    callbacks: JSON.stringify(Object.fromEntries(run.callbacks)),
  };

  const standing = standingOf(run);
  const outputs = outputsOf(run).filter(({ table }) => table.sink === sink);
  const refusals = new Map(outputs.map(({ table }) => [table.name, 0]));
  for (const { table, counts } of outputs) refusals.set(table.name, (refusals.get(table.name) ?? 0) + counts.refused);
  const names = new Set([...run.tables.keys(), ...refusals.keys()]);
  return [...(names.size > 0 ? names : [DEFAULT_TABLE])].map((name) => {
    const { exported = 0, unchanged = 0, dropped = 0, rejected = 0 } = run.tables.get(name) ?? {};
    const refused = Math.min(exported, refusals.get(name) ?? 0);
    const coverage = standing.get(name) ?? emptyCoverage();
    return {
      ...ofRun,
      table_name: titleIn(run, name),
      items: coverage.items,
      items_exported: exported - refused,
      items_unchanged: unchanged,
      items_dropped: dropped,
      items_rejected: rejected + refused,
      coverage: JSON.stringify(sharesOf(coverage, job)),
    };
  });
}

/** Runs of the same job as `current`, in the order of their rows, with their times, counts and coverage. */
export function runsOf(rows: readonly Readonly<Record<string, unknown>>[], current: StoredRun, job: Job): StoredRun[] {
  const runs = new Map<unknown, StoredRun>();
  for (const row of rows) {
    const read = <Figure>(column: Column) => Object.entries(jsonIn<Figure>(row, column));
    const count = (column: Column) => Number(row[column]);
    const blank = newRunRecord(count('run'), job, current.defaultTable);
    const isNarrowed = row.cut_short_by === SITEMAP_SINCE;
    const run = runs.get(row.uuid) ?? {
      ...blank,
      id: String(row.uuid),
      args: Object.fromEntries(read<string>('args')),
      startedAt: new Date(millisecondsOf(row.started_at)),
      activeAt: new Date(millisecondsOf(row.finished_at)),
      elapsedSecs: count('elapsed_secs'),
      requests: {
        ...blank.requests,
        total: count('requests'),
        ok: count('requests_ok'),
        failed: count('requests_failed'),
        skipped: count('requests_skipped'),
      },
      callbacks: new Map(read('callbacks')),
      state: {
        ...newRunState({ ...current.state.terms, source: row.source as Source }),
        isNarrowed,
        phase: row.status as RunPhase,
        cutShortBy: row.cut_short_by && !isNarrowed ? String(row.cut_short_by) : undefined,
      },
    };
    runs.set(row.uuid, run);

    const items = count('items');
    if (items === 0) continue;
    const counts = countsIn(run.tables, row.table_name === run.defaultTable ? DEFAULT_TABLE : String(row.table_name));
    for (const outcome of ['exported', 'unchanged', 'dropped', 'rejected'] as const) {
      counts[outcome] = count(`items_${outcome}`);
      run.items += counts[outcome];
    }
    const { coverage } = counts;
    // Coverage that names no page is taken as empty.
    Object.assign(coverage, { items, firstUrl: '' });
    for (const [field, share] of read<number>('coverage'))
      coverage.fields.set(field, { filled: Math.round(share * items) });
  }
  return [...runs.values()];
}

function sharesOf(coverage: Coverage, { mask }: Job): Record<string, number> {
  return Object.fromEntries([...coverage.fields.keys()].map((field) => [mask(field), shareOf(coverage, field)]));
}
