import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Journal } from '../../journal/journal.ts';
import type { Job } from '../../project/job.ts';
import { type RunRecord, totalsOf } from '../stats/run-record.ts';
import { runFileOf } from './paths.ts';

/** What was delivered to other tables says nothing about these, so they get everything. */
export function bindStateTo({ sinks }: RunRecord, journal: Journal, { spider }: Job): void {
  const tables = Object.values(sinks).filter(({ kind }) => kind === 'table');
  const place = JSON.stringify(tables.map((table) => table.place));
  const store = journal.jobStore<string>('incremental');
  const before = store.get('place');
  if (before !== undefined && before !== place) {
    spider.logger.info('The destinations have changed since the last incremental run, so this one exports everything.');
    journal.versions.forgetAll();
  }
  store.set('place', place);
}

/** Makes a delivered run's findings the state that the next run compares with. */
export function advanceState(run: RunRecord, journal: Journal, job: Job): void {
  if (run.incrementalKey === undefined) return;
  const hasKey = run.incrementalKey.length > 0;
  const isGood = run.status === 'passed' || run.status === 'accepted';
  const hasRefusals = Object.values(run.sinks).some(({ refused }) => refused > 0);
  // Pages that gave nothing to a broken spider must not count as unchanged for the mended one.
  if (!hasKey && !isGood && totalsOf(run).exported === 0) return;
  if (hasKey && isGood && isComplete(run)) noteRemovals(run, journal, job);
  // After a doubtful run the pages are parsed again, or 304s would hide the fault. Keys keep that from doubling rows.
  journal.versions.advance({ trustPages: !hasKey || (isGood && !hasRefusals) });
}

function isComplete(run: RunRecord): boolean {
  const { failed, rejected } = totalsOf(run);
  return (
    !run.cutShortBy &&
    run.faults.length === 0 &&
    rejected === 0 &&
    failed === (run.counters['requests/dead_links'] ?? 0)
  );
}

function noteRemovals(run: RunRecord, journal: Journal, job: Job): void {
  const keys = journal.versions.removeMissing();
  run.counters['incremental/removed'] = (run.counters['incremental/removed'] ?? 0) + keys.length;
  if (keys.length === 0) return;
  const path = runFileOf(job, 'removed', run, 'jsonl');
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `${keys.join('\n')}\n`);
}
