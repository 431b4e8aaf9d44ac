// What a run can say of the items that it has not met.

import { Evidence } from '../../incremental/removals.ts';
import type { Journal } from '../../journal/journal.ts';
import { totalsOf } from '../../stats/totals.ts';
import { gapsOf, type StoredRun } from '../history.ts';
import { limitOf, passesChecks } from '../state.ts';

/** Why a run says nothing of the items that it has not met, if it does not. */
export function doubtAbout({ state, faults }: StoredRun): string | undefined {
  const limit = limitOf(state);
  if (limit !== undefined) return `the run was cut short by ${limit}`;
  if (!passesChecks(state)) return 'the run failed its checks';
  return faults.length > 0 ? 'the run had an error' : undefined;
}

/** A run shows the site as of its start, or of its oldest page if that was stored before. */
export function timeOf({ startedAt, oldestCachedAt = Infinity }: StoredRun): Date {
  return new Date(Math.min(startedAt.getTime(), oldestCachedAt));
}

/** An item that was rejected or lacks its key may be any of those that have moved, or whose page is not known. */
export function evidenceOf(
  record: StoredRun,
  { journal, baseline }: { journal: Journal; baseline: readonly StoredRun[] },
): Evidence {
  const gaps = gapsOf(record, baseline);
  return new Evidence(journal, {
    ...gaps,
    count: gaps.count + totalsOf(record).rejected || Number(journal.frontier.hasPartialPages()),
  });
}
