import { tableIdOf } from '../delivery/sink.ts';
import type { Gaps } from '../incremental/removals.ts';
import { isGap, isRarelyEmpty } from '../stats/gaps.ts';
import type { RunRecord } from '../stats/run-record.ts';
import { isGood, type RunState } from './state.ts';
import type { Replayed } from './terms.ts';

/** A run as the journal has it. */
export interface StoredRun extends RunRecord {
  state: RunState;
}

export const BASELINE_RUNS = 3;

/**
 * The last good, complete runs. One that was accepted by hand is the new normal, so older ones no longer count. A replay
 * of an archived run says nothing of the site as it is now.
 */
export function baselineIn(earlier: readonly StoredRun[]): StoredRun[] {
  const good = earlier.filter(({ state }) => isGood(state) && !state.cutShortBy && state.terms.source !== 'archive');
  const accepted = good.findIndex(({ state }) => state.phase === 'accepted');
  return good.slice(0, accepted < 0 ? BASELINE_RUNS : Math.min(BASELINE_RUNS, accepted + 1));
}

/** The runs that a later one may be compared with, whether it is narrowed or not. */
export function lastingRunsIn(earlier: readonly StoredRun[]): StoredRun[] {
  return [...baselineIn(earlier), ...baselineIn(wholeRunsIn(earlier))];
}

function wholeRunsIn(runs: readonly StoredRun[]): StoredRun[] {
  return runs.filter(({ state }) => !state.isNarrowed);
}

/**
 * The runs that came before a run's pages. For a replay, they end with the run that it parses again. Those that were
 * narrowed are no measure for a full run.
 */
export function runsBefore({ state }: StoredRun, earlier: readonly StoredRun[]): readonly StoredRun[] {
  const { replays } = state.terms;
  const comparable = state.isNarrowed ? earlier : wholeRunsIn(earlier);
  return replays ? comparable.filter(({ startedAt }) => startedAt.getTime() <= replays.startedAt) : comparable;
}

/** What a run could not see: its requests that failed or were skipped, and pages that were empty against the habit. */
export function gapsOf(run: StoredRun, baseline: readonly StoredRun[]): Gaps {
  const earlierOf = (callback: string) => baseline.map(({ callbacks }) => callbacks.get(callback));
  const isSuspect = (callback: string) => isRarelyEmpty(earlierOf(callback));
  let count = run.requests.gaps + run.faults.length + Number(run.state.cutShortBy !== undefined);
  count += run.pagesWithDoubtfulDrops ?? 0;
  for (const [callback, { empty, diverted }] of run.callbacks) {
    // Many sites have a few pages under two addresses.
    const usual = Math.max(0, ...earlierOf(callback).map((counts) => counts?.diverted ?? 0));
    if (isSuspect(callback)) count += empty + Math.max(0, diverted - usual);
  }
  return { count, includes: (trace) => isGap(trace, isSuspect) };
}

/** A run's tables in its destinations, each with its counts. */
export function outputsOf({ state, deliveries }: StoredRun) {
  return Object.values(state.tables).flatMap((table) => {
    const counts = deliveries.get(tableIdOf(table));
    return counts === undefined ? [] : [{ id: tableIdOf(table), table, counts }];
  });
}

/**
 * The time of a page's rows, which is when it was fetched. Release 0.1.0 stamped rows later than that. A page that it
 * stored counts as fetched when the last run that could only have used this copy ended, or a replay would lose to its own rows.
 */
export function rowTimeIn(earlier: readonly StoredRun[], replays?: Replayed): (fetchedAt: number) => number {
  // Some rows have no page, such as an errback's. In a replay they too belong to that night.
  if (replays) return (fetchedAt) => Math.min(fetchedAt, replays.fetchedUntil);
  const late = earlier.filter(({ state }) => state.terms.stampsLate).reverse();
  return (fetchedAt) => {
    let time = fetchedAt;
    for (const { startedAt, activeAt, state } of late) {
      const isLater = startedAt.getTime() > fetchedAt;
      if (isLater && !state.terms.usesStore) break;
      time = Math.max(time, activeAt.getTime());
    }
    return time;
  };
}
