import type { Batch, Destination, RunInfo, Target } from '../delivery/destination.ts';
import type { Output } from '../delivery/output.ts';
import { PackedChunk } from '../delivery/packed-chunk.ts';
import { lifetimeNamesOf } from '../destinations/table/lifetime-columns.ts';
import type { Incremental } from '../incremental/incremental.ts';
import { addToGroups, type Group } from '../item/groups.ts';
import type { Row } from '../item/item.ts';
import type { Journal } from '../journal/journal.ts';
import type { Lane } from '../journal/outbox.ts';
import type { ReplacedJob } from './jobs/replaced-job.ts';

/** What a table's held rows would do to it. */
export interface Measure {
  /** The rows that they would delete, and how many of those no row of the run stands in for. */
  readonly deletes?: { readonly rows: number; readonly lost: number };
  /** The items that the table has, and how many of them would be closed, marked or deleted as removed. */
  readonly removes?: { readonly rows: number; readonly lost: number; readonly keyless?: number };
  /** The spider's other job whose items they would delete. */
  readonly replacedJob?: ReplacedJob;
  /** Rows that were fetched after this run began would be replaced, or are in a group that would shrink. */
  readonly losesFreshRows?: boolean;
  /** They are those of a run that began after this one. */
  readonly isOvertaken?: boolean;
  readonly isFile?: boolean;
  /** When the newest of those rows was fetched. */
  readonly newestAt?: Date;
  /** For each field, the values that would go to a sibling column. */
  readonly displaced?: ReadonlyMap<string, number>;
  /** How many of them the table would refuse, and why it would refuse the first. */
  readonly refused?: { readonly count: number; readonly reason?: string };
  /** All groups of a merge key that they belong to. */
  readonly groups?: readonly Row[];
  /** The groups that must not be cleared, as they hold the rows of unchanged pages. */
  readonly keptGroups?: readonly Row[];
}

export interface MeasureParts {
  readonly journal: Journal;
  readonly incremental: Incremental;
  readonly run: RunInfo;
  /** How many rows the last good run left in a file that is to be replaced, where that matters. */
  readonly rowsInFile: number | undefined;
}

export async function measure(output: Output, destination: Destination, parts: MeasureParts): Promise<Measure> {
  const { target, counts } = output;
  if (target.mode !== 'replace') return target.mergeKey.length > 0 ? measureGroups(output, destination, parts) : {};
  const inFile = parts.rowsInFile && (await destination.inspectFile?.(target.route)) ? parts.rowsInFile : undefined;
  const { rows = inFile ?? 0, newestAt } = (await destination.inspect?.(target.route)) ?? {};
  return {
    deletes: { rows, lost: Math.max(0, rows - (counts.stored - counts.refused)) },
    newestAt,
    losesFreshRows: rows > 0 && newestAt !== undefined && newestAt > parts.run.startedAt,
    isFile: !destination.capabilities.hasTables,
  };
}

/** Rows for a replace need no forecast: they are fitted to a staging table, and checked again before the swap. */
export async function forecastFit(
  output: Output,
  destination: Destination,
  { journal, run }: MeasureParts,
): Promise<Pick<Measure, 'displaced' | 'refused'>> {
  const displaced = new Map<string, number>();
  let refused: NonNullable<Measure['refused']> = { count: 0 };
  const checkpoint = { read: () => undefined, save: () => {} };
  // An upsert fills the same columns as a history and refuses the same keys, without hashing each row.
  const mode = output.target.mode === 'history' ? 'upsert' : output.target.mode;
  // The exception is a field with the name of a history's own column, which gets another name there.
  const renamed = lifetimeNamesOf(output.target);
  for (const chunks of batchesOf(journal, output, destination.batchingFor(output.target.mode).maxRows)) {
    const batch: Batch = { ...output.target, mode, id: 'forecast', run, keptGroups: [], chunks, checkpoint };
    const planned = await (destination.fit?.(batch) ?? destination.plan(batch));
    refused = { count: refused.count + planned.refused.length, reason: refused.reason ?? planned.refused[0]?.reason };
    for (const [field, count] of Object.entries(planned.displaced ?? {})) {
      if (!renamed.includes(field.split('.', 1)[0] as string))
        displaced.set(field, (displaced.get(field) ?? 0) + count);
    }
  }
  return { displaced, refused };
}

/** A group that grows does not make up for one that shrinks. */
async function measureGroups(output: Output, destination: Destination, parts: MeasureParts): Promise<Measure> {
  const groups = waitingGroupsOf(parts.journal, output, output.target.mergeKey);
  const kept = parts.incremental.keptAmong(output, groups.keys());
  const keptGroups = kept.map((id) => groups.get(id)?.fields as Row);
  for (const id of kept) groups.delete(id);

  const cleared = [...groups.values()];
  const keys = cleared.map(({ fields }) => fields as Row);
  const before = (await destination.countGroups?.(output.target, parts.run, keys)) ?? [];
  const rows = before.reduce((sum, count) => sum + count, 0);
  const lost = cleared.reduce((sum, group, index) => sum + Math.max(0, (before[index] ?? 0) - group.rows), 0);
  const shrinking = keys.filter((_, index) => (before[index] ?? 0) > (cleared[index]?.rows ?? 0));
  const losesFreshRows =
    lost > 0 && (await laterGroupsIn(destination, output.target, parts.run.startedAt))?.hasAny(shrinking);
  return { deletes: { rows, lost }, groups: [...keys, ...keptGroups], keptGroups, losesFreshRows };
}

/** The groups of a merge key that have a row from `since` on. */
export async function laterGroupsIn(destination: Destination, target: Target, since: Date) {
  const { mergeKey } = target;
  const current = await destination.currentKeys?.({ ...target, key: mergeKey }, since);
  if (current === undefined) return undefined;
  return {
    all: () =>
      Array.from({ length: current.count }, (_, place) => place)
        .filter(current.isNewer)
        .map(current.keyAt),
    hasAny(groups: readonly Row[]): boolean {
      const columns = mergeKey.map((field) => groups.map((group) => group[field] ?? null));
      return current.placesOf({ length: groups.length, names: mergeKey, columns }).some(current.isNewer);
    },
  };
}

/** The groups of the rows that have not been delivered, by key. */
export function waitingGroupsOf(journal: Journal, lane: Lane, mergeKey: readonly string[]): Map<string, Group> {
  const groups = new Map<string, Group>();
  for (const [chunk] of batchesOf(journal, lane, 1)) {
    if (chunk) addToGroups(groups, chunk.columns ?? chunk.rows, mergeKey);
  }
  return groups;
}

export function* heldRowsOf({ outbox }: Journal, output: Output): Generator<Row> {
  for (const stored of outbox.read(output)) yield* new PackedChunk(stored).rows;
}

function* batchesOf({ outbox }: Journal, lane: Lane, maxRows: number): Generator<PackedChunk[]> {
  let chunks: PackedChunk[] = [];
  let rows = 0;
  for (const stored of outbox.read(lane)) {
    chunks.push(new PackedChunk(stored));
    rows += stored.count;
    if (rows < maxRows) continue;
    yield chunks;
    [chunks, rows] = [[], 0];
  }
  if (chunks.length > 0) yield chunks;
}
