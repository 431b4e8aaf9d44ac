// A later run of another job, or on another disk, may have replaced what a run has written or still holds rows for.

import type { Contents, Destination, FileState, Target } from '../delivery/destination.ts';
import { type Sink, tableIdOf } from '../delivery/sink.ts';
import type { Row } from '../item/item.ts';
import type { Journal } from '../journal/journal.ts';
import type { StoredRun } from './history.ts';
import { laterGroupsIn, waitingGroupsOf } from './measure.ts';
import type { Setup } from './plan.ts';
import { isOver, OLDER_ROWS, type TableState } from './state.ts';
import { targetAt, unusedRoutesOf } from './targets.ts';

/** By table, the version that its file had when the run ended. */
const FILE_VERSIONS = 'file versions';
/** By table, the groups of a merge key that the run has had rows for. */
const GROUPS = 'groups';

type Write = Pick<TableState, 'sink' | 'route' | 'mode' | 'phase'>;

interface RunTable {
  readonly run: StoredRun;
  readonly table: Write;
  readonly journal: Journal;
}

export function noteGroups(table: TableState, groups: readonly Row[], journal: Journal): void {
  const store = journal.runStore<readonly Row[]>(GROUPS);
  store.set(tableIdOf(table), [...(store.get(tableIdOf(table)) ?? []), ...groups]);
}

/** A file's time comes from another clock, so only its version tells the run's own last write from a later one. */
export async function noteFileVersions(run: StoredRun, sinks: readonly Sink[], journal: Journal): Promise<void> {
  for (const { table, sink } of tablesOf(run, sinks)) {
    const file = await replacedFileOf(table, sink.destination);
    if (file !== undefined) journal.runStore<string>(FILE_VERSIONS).set(tableIdOf(table), file.version);
  }
}

/** Gives the labels of the tables and files in which rows have been replaced since the run was last active. */
export async function overtakenTablesOf(run: StoredRun, setup: Setup, journal: Journal): Promise<string[]> {
  const { sinks, tables } = setup;
  const labels: string[] = [];
  for (const { table, sink } of [...tablesOf(run, sinks), ...comingReplacesOf(run, setup)]) {
    const { destination } = sink;
    const target = targetAt(sink, table.route, tables);
    const file = await replacedFileOf(table, destination);
    const isOvertaken = file
      ? isLaterFile(file, destination, { run, table, journal })
      : await hasLaterRows(destination, target, { run, table, journal });
    if (isOvertaken) labels.push(destination.labelOf(target.route));
  }
  return labels;
}

function tablesOf({ state }: StoredRun, sinks: readonly Sink[]) {
  return Object.values(state.tables).flatMap((table) => {
    const sink = sinks.find(({ name }) => name === table.sink);
    return sink === undefined ? [] : [{ table, sink }];
  });
}

/** What an unfinished run has no rows for yet, and would replace by following the links of its older pages. */
function comingReplacesOf({ state }: StoredRun, { sinks, tables }: Setup) {
  return (isOver(state) ? [] : sinks).flatMap((sink) =>
    unusedRoutesOf(sink, tables, state).flatMap((route) => {
      const { mode } = targetAt(sink, route, tables);
      const table: Write = { sink: sink.name, route, mode, phase: 'held' };
      return mode === 'replace' ? [{ table, sink }] : [];
    }),
  );
}

async function replacedFileOf({ mode, route }: Write, destination: Destination): Promise<FileState | undefined> {
  return mode === 'replace' ? destination.inspectFile?.(JSON.parse(route)).catch(() => undefined) : undefined;
}

function isLaterFile({ version, modifiedAt }: FileState, destination: Destination, own: RunTable): boolean {
  const { run, table, journal } = own;
  const known = journal.runStore<string>(FILE_VERSIONS).get(tableIdOf(table));
  if (version === known) return false;
  if (table.phase === 'held' || awaitsSwap(destination, own)) return isSince(run.activeAt, modifiedAt);
  // An unfinished run may have written the file itself just before it was killed.
  return isOver(run.state) && known !== undefined && isSince(run.startedAt, modifiedAt);
}

/** Whether a run was stopped after its checks, but surely before its rows had replaced the file. */
function awaitsSwap(destination: Destination, { run, table }: RunTable): boolean {
  if (destination.hasStagedRows === undefined) return false;
  const { stored = 0, delivered = 0 } = run.deliveries.get(tableIdOf(table)) ?? {};
  return (stored > 0 && delivered === 0) || destination.hasStagedRows(JSON.parse(table.route), run);
}

async function hasLaterRows(destination: Destination, target: Target, own: RunTable): Promise<boolean> {
  const { mode, route, mergeKey } = target;
  if (mode !== 'replace' && mergeKey.length === 0) return false;
  // The later run may have left no rows, or its table may have been dropped since.
  if (mode === 'replace' && (await destination.isStageOvertaken?.(route, own.run).catch(() => false))) return true;
  const contents = await destination.inspect?.(route).catch(() => undefined);
  if (contents?.newestAt === undefined || !isSince(cutoffOf(own), contents.newestAt)) return false;
  return mode === 'replace' || hasLaterGroup(destination, target, contents, own);
}

/** Rows that were fetched after this time are a later run's. */
function cutoffOf(own: RunTable): Date {
  return wasOvertakenInCrawl(own) ? own.run.startedAt : own.run.activeAt;
}

/** Its checks have found that a later run had replaced the table. A run of stored pages fails the same check for its age. */
function wasOvertakenInCrawl({ run, table }: RunTable): boolean {
  const { failedChecks, terms } = run.state;
  const isLive = terms.replays === undefined && run.newestCachedAt === undefined;
  return isLive && failedChecks.some(({ name, protects }) => name === OLDER_ROWS && protects === tableIdOf(table));
}

/** The run would double rows in such a group, or put its older pages or a part of them in place of the later run's. */
async function hasLaterGroup(destination: Destination, target: Target, { rows }: Contents, own: RunTable) {
  const { run, table, journal } = own;
  const { mergeKey } = target;
  const later = await laterGroupsIn(destination, target, cutoffOf(own));
  if (later === undefined) return false;
  const noted = journal.runStore<readonly Row[]>(GROUPS).get(tableIdOf(table));
  const waiting = waitingGroupsOf(journal, { ...table, run: run.number }, mergeKey);
  const groups = [...(noted ?? []), ...[...waiting.values()].map(({ fields }) => fields as Row)];
  if (later.hasAny(groups)) return true;
  const { delivered = 0 } = run.deliveries.get(tableIdOf(table)) ?? {};
  if (noted !== undefined || delivered === 0) return false;

  // The run that has made the table was never measured, but all rows from its time are its own.
  const counts = (await destination.countGroups?.(target, run, later.all())) ?? [];
  return counts.includes(0) || counts.reduce((left, count) => left - count, rows) < delivered;
}

/** A time in the future comes from a wrong clock, and not from a run. */
function isSince(start: Date, time: Date): boolean {
  return time > start && time < new Date();
}
