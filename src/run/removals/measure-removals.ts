// Finds the items that a table has and a run has not met, and decides which of them are gone.

import { waitingRowsOf } from '../../delivery/delivery-counts.ts';
import type { Destination } from '../../delivery/destination.ts';
import type { Output } from '../../delivery/output.ts';
import { tableIdOf } from '../../delivery/sink.ts';
import type { TableAddress } from '../../incremental/incremental.ts';
import { KeyLog } from '../../incremental/key-log.ts';
import { compareKeys, type MissingItem } from '../../incremental/missing-items.ts';
import type { Row } from '../../item/item.ts';
import { rowsIn } from '../../item/rows.ts';
import { takesRemovals } from '../../project/tables.ts';
import type { StoredRun } from '../history.ts';
import type { NextClaim } from '../jobs/claims.ts';
import { claimShare, type Share } from '../jobs/job-share.ts';
import { keyHashOf } from '../jobs/key-hashes.ts';
import type { Measure } from '../measure.ts';
import type { Run, RunParts } from '../run.ts';
import type { RunsTable } from '../runs-table/runs-table.ts';
import { evidenceOf, timeOf } from './evidence.ts';
import { foldedLabelOf, SettledTime } from './settled-time.ts';

export const MISSING_ITEMS = 'missing items';
const NONE_MISSING: MissingItems = { gone: [], behindGaps: 0, untraced: 0 };

/** What a run is to do about the items that a table has and the run has not met. */
export interface MissingItems {
  /** The keys of those for whose removal there is evidence. */
  readonly gone: readonly Row[];
  /** How many have a gap on the way to the page that last gave them, or may have moved to a gap. */
  readonly behindGaps: number;
  /** How many came from a page that is not known, while the run has a gap somewhere. */
  readonly untraced: number;
  /** How many another job may still have. */
  readonly ofOtherJobs?: number;
  /** How many are gone, and were kept because rows of another table still refer to them. */
  readonly referred?: number;
  readonly claim?: NextClaim;
}

interface Removals {
  readonly missing: MissingItems;
  readonly removes: Measure['removes'];
  /** The keys of the missing items that are not gone, or not this job's. */
  spared(): Row[];
}

export interface RemovalParts extends RunParts {
  /** The last good runs, which show whether a callback's empty pages are normal. */
  readonly baseline: readonly StoredRun[];
  readonly runsTable: RunsTable;
  /** By sink: the start of a later good, whole run, which the journal may not know. */
  readonly overtakenAt: ReadonlyMap<string, number>;
}

/** A table whose items were all unchanged has got no row, and may still have lost some. */
export function addTablesWithKeys({ outputs, record }: Run, { journal }: RunParts): void {
  for (const table of new KeyLog(journal.connection).tablesOf(record.number)) outputs.get(table);
}

/** Finds a table's missing items before the run's rows leave for it, and keeps them for `removeMissing`. */
export async function measureRemovals(
  output: Output,
  destination: Destination,
  run: Run,
  parts: RemovalParts,
): Promise<Measure['removes']> {
  const found = await findRemovals(output, destination, run, parts);
  if (found !== undefined) parts.journal.runStore<MissingItems>(MISSING_ITEMS).set(tableIdOf(output), found.missing);
  return found?.removes;
}

async function findRemovals(
  output: Output,
  destination: Destination,
  { record }: Run,
  parts: RemovalParts,
): Promise<Removals | undefined> {
  const { journal } = parts;
  if (!takesRemovals(output.target) || !record.state.terms.logsKeys || !destination.currentKeys) return undefined;
  const time = timeOf(record);
  const current = await destination.currentKeys(output.target, time < record.startedAt ? time : undefined);
  const settled = new SettledTime(journal, destination, output);
  if (current.count === 0) settled.clear({ isReplay: record.state.terms.replays !== undefined });
  else settled.learn(parts.overtakenAt.get(output.sink));

  const log = new KeyLog(journal.connection);
  const fields = output.target.key;
  const timeMs = time.getTime();
  const evidence = evidenceOf(record, parts);
  const spellings = log.tablesOf(record.number).filter((table) => maySpell(table, output, destination));
  const search = { log, table: output, spellings, key: fields, run: record.number, timeMs, evidence };
  const compared = compareKeys(current, search);
  const { missing, unstored } = compared;
  // Another job, or this one on another disk, may have removed an item that the run has left out for being unchanged.
  if (record.state.terms.isIncremental) {
    for (const keys of unstored) parts.incremental.doubtUnchanged(output, rowsIn(keys), fields);
  }
  const settledAt = settled.get() ?? 0;
  const share =
    settledAt > timeMs ? { overtakenAt: settledAt } : await claimShare(output, destination, record, compared, parts);
  // A later run has judged every item that the table still has.
  if ('overtakenAt' in share) {
    settled.advance(share.overtakenAt);
    return { missing: NONE_MISSING, removes: { rows: current.count, lost: 0 }, spared: () => [] };
  }

  const own = missing.filter((item) => share.ownerOf(item) === 'this job');
  const isGone = (item: MissingItem) => item.status === 'gone' && share.ownerOf(item) === 'this job';
  const gone = own.filter(isGone).map(({ place }) => current.keyAt(place));
  const unsure = own.filter(({ status }) => status === 'unsure');
  const behindGaps = unsure.filter(({ isTraced }) => isTraced).length;
  const ofOtherJobs = missing.filter((item) => isLeftToOthers(item, share)).length;
  const untraced = unsure.length - behindGaps;
  return {
    missing: { gone, behindGaps, untraced, ofOtherJobs, claim: share.next },
    removes: { rows: current.count - missing.length + own.length, lost: gone.length, keyless: current.keyless },
    spared: () => missing.filter((item) => !isGone(item)).map(({ place }) => current.keyAt(place)),
  };
}

/** Whether a process was stopped after it had measured a table's removals, and before it had written all that follows. */
export function isLeftMeasured(output: Output, { journal }: RunParts): boolean {
  const missing = journal.runStore<MissingItems>(MISSING_ITEMS).get(tableIdOf(output));
  return output.isOpen && missing !== undefined && (missing.gone.length > 0 || waitingRowsOf(output.counts) > 0);
}

/** Other jobs may have run since then. That can spare items, but adds none to the removals that were checked. */
export async function measureAgain(output: Output, destination: Destination, run: Run, parts: RemovalParts) {
  const store = parts.journal.runStore<MissingItems>(MISSING_ITEMS);
  const id = tableIdOf(output);
  const checked = store.get(id) as MissingItems;
  const measured = await findRemovals(output, destination, run, parts);
  if (measured === undefined) return;
  const spared = new Set(measured.spared().map(keyHashOf));
  const gone = checked.gone.filter((key) => !spared.has(keyHashOf(key)));
  const ofOtherJobs = (checked.ofOtherJobs ?? 0) + checked.gone.length - gone.length;
  store.set(id, measured.missing === NONE_MISSING ? NONE_MISSING : { ...checked, gone, ofOtherJobs });
}

/** That other jobs have items of their own is news only to a new job. */
function isLeftToOthers(item: MissingItem, { ownerOf, isKnown }: Share): boolean {
  const owner = ownerOf(item);
  return item.status !== 'seen later' && owner !== 'this job' && !(isKnown && owner === 'another job');
}

function maySpell(table: TableAddress, output: TableAddress, destination: Destination): boolean {
  return table.sink === output.sink && foldedLabelOf(table, destination) === foldedLabelOf(output, destination);
}
