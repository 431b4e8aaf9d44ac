// Takes the items that a run has not met to the tables that keep history, mark removed rows or delete them.

import { type Withheld, waitingRowsOf } from '../delivery/delivery-counts.ts';
import type { Destination } from '../delivery/destination.ts';
import type { Output } from '../delivery/output.ts';
import { tableIdOf } from '../delivery/sink.ts';
import { KeyLog } from '../incremental/key-log.ts';
import { compareKeys, type MissingItem } from '../incremental/missing-items.ts';
import { Evidence } from '../incremental/removals.ts';
import type { Row } from '../item/item.ts';
import { rowsIn } from '../item/rows.ts';
import { takesRemovals } from '../project/tables.ts';
import { totalsOf } from '../stats/totals.ts';
import { gapsOf, type StoredRun } from './history.ts';
import { Claims, type NextClaim } from './jobs/claims.ts';
import { claimShare, type Share } from './jobs/job-share.ts';
import { keyHashOf } from './jobs/key-hashes.ts';
import type { Measure } from './measure.ts';
import { SETTLED_TIMES, settledKeyOf } from './outputs.ts';
import type { Run, RunParts } from './run.ts';
import type { RunsTable } from './runs-table/runs-table.ts';
import { limitOf, passesChecks } from './state.ts';

const MISSING_ITEMS = 'missing items';
/** By table, when a replay last found it empty. What the runs before that had written is gone. */
const EMPTIED_TIMES = 'emptied times';
const GAP = 'failed, was skipped, gave nothing or had an item rejected';
const NONE_MISSING: MissingItems = { gone: [], behindGaps: 0, untraced: 0 };

/** What a run is to do about the items that a table has and the run has not met. */
interface MissingItems {
  /** The keys of those for whose removal there is evidence. */
  readonly gone: readonly Row[];
  /** How many have a gap on the way to the page that last gave them, or may have moved to a gap. */
  readonly behindGaps: number;
  /** How many came from a page that is not known, while the run has a gap somewhere. */
  readonly untraced: number;
  /** How many another job may still have. */
  readonly ofOtherJobs?: number;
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
  /** For a replay or a continued run, by sink: the start of a later good, whole run, which the journal may not know. */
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
  const settled = journal.jobStore<number>(SETTLED_TIMES);
  const key = settledKeyOf(destination, output);
  const emptied = journal.jobStore<number>(EMPTIED_TIMES);
  if (current.count === 0 && record.state.terms.replays) emptied.set(key, Date.now());
  const laterAt = parts.overtakenAt.get(output.sink) ?? 0;
  const known = current.count === 0 ? 0 : (settled.get(key) ?? 0);
  const settledAt = Math.max(known, laterAt > (emptied.get(key) ?? 0) ? laterAt : 0);
  // Such a table may have been dropped, and then any page is welcome to fill it again.
  if (current.count === 0) settled.delete(key);
  else if (settledAt > 0) settled.set(key, settledAt);

  const log = new KeyLog(journal.connection);
  const fields = output.target.key;
  const timeMs = time.getTime();
  const evidence = evidenceOf(record, parts);
  const compared = compareKeys(current, { log, table: output, key: fields, run: record.number, timeMs, evidence });
  const { missing, unstored } = compared;
  // Another job, or this one on another disk, may have removed an item that the run has left out for being unchanged.
  if (record.state.terms.isIncremental) {
    parts.incremental.doubtUnchanged(
      output,
      unstored.flatMap((keys) => rowsIn(keys)),
      fields,
    );
  }
  const share =
    settledAt > timeMs ? { overtakenAt: settledAt } : await claimShare(output, destination, record, compared, parts);
  // A later run has judged every item that the table still has.
  if ('overtakenAt' in share) {
    if (current.count > 0) settled.set(key, share.overtakenAt);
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

/** Follows the run's rows. It can be repeated, and stops where a destination fails. */
export async function removeMissing(run: Run, parts: RemovalParts): Promise<void> {
  const { journal, incremental } = parts;
  const { record } = run;
  const store = journal.runStore<MissingItems>(MISSING_ITEMS);
  const doubt = doubtAbout(record);
  const at = timeOf(record);
  const outputs = run.outputs.all.flatMap(([, output]) => (takesRemovals(output.target) ? output : []));

  for (const output of outputs) {
    const { counts, target } = output;
    const missing = store.get(tableIdOf(output));
    const writer = run.delivery.writerOf(output.sink);
    if (missing === undefined || writer === undefined) continue;
    counts.withheld = withheldOf(missing, doubt);
    if (doubt !== undefined) continue;

    let removed = 0;
    if (missing.gone.length > 0) {
      incremental.doubtRemoved(output, missing.gone, target.key);
      removed = await writer.remove(output, missing.gone, at);
      if (run.isUndelivered) return;
    }
    const { destination } = writer.sink;
    const { claim } = missing;
    if (claim !== undefined && parts.plan.writes) {
      await writer.attempt(() => new Claims(destination, target, record, parts.runsTable.identity).save(claim));
      if (run.isUndelivered) return;
    }
    counts.removed = (counts.removed ?? 0) + removed;
    store.set(tableIdOf(output), { ...missing, gone: [], claim: undefined });
    const settled = journal.jobStore<number>(SETTLED_TIMES);
    const key = settledKeyOf(destination, output);
    settled.set(key, Math.max(settled.get(key) ?? 0, at.getTime()));
  }

  // What an earlier night lacks may have been added since.
  if (doubt !== undefined || record.state.terms.replays) return;
  new KeyLog(journal.connection).keepOnly(outputs, record.number);
  if (outputs.length > 0 && !record.state.terms.isIncremental) evidenceOf(record, parts).forgetGonePages();
}

/** Why a run says nothing of the items that it has not met, if it does not. */
export function doubtAbout({ state, faults }: StoredRun): string | undefined {
  const limit = limitOf(state);
  if (limit !== undefined) return `the run was cut short by ${limit}`;
  if (!passesChecks(state)) return 'the run failed its checks';
  return faults.length > 0 ? 'the run had an error' : undefined;
}

/** A run shows the site as of its start, or of its oldest page if that was stored before. */
function timeOf({ startedAt, oldestCachedAt = Infinity }: StoredRun): Date {
  return new Date(Math.min(startedAt.getTime(), oldestCachedAt));
}

/** An item that was rejected or lacks its key may be any of those that have moved, or whose page is not known. */
export function evidenceOf(record: StoredRun, { journal, baseline }: RemovalParts): Evidence {
  const gaps = gapsOf(record, baseline);
  return new Evidence(journal, {
    ...gaps,
    count: gaps.count + totalsOf(record).rejected || Number(journal.frontier.hasPartialPages()),
  });
}

function withheldOf(
  { gone, behindGaps, untraced, ofOtherJobs = 0 }: MissingItems,
  doubt: string | undefined,
): Withheld[] {
  const all = [
    { count: doubt === undefined ? 0 : gone.length, reason: doubt ?? '' },
    { count: behindGaps, reason: `a page that may have them, or lead to them, ${GAP}` },
    { count: untraced, reason: `it is not known which pages gave them, and some page ${GAP}` },
    { count: ofOtherJobs, reason: 'another job of this spider may have them' },
  ];
  return all.filter(({ count }) => count > 0);
}
