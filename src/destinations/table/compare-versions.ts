// What a load does to a table that keeps history. Every store carries out what is decided here.
import type { VersionCounts } from '../../delivery/destination.ts';
import { columnsOf } from '../../delivery/schema/column.ts';
import { foldName } from '../../delivery/schema/names.ts';
import { columnNamed, VALID_FROM, VALID_TO, VERSION_HASH } from './lifetime-columns.ts';
import { pickRows } from './row-keys.ts';
import { type KeyId, keyIdOf, millisecondsOf } from './stored-values.ts';
import type { TableReader } from './table-reader.ts';
import type { Load } from './table-store.ts';

/**
 * - `add`: the item has no current version, and the row becomes it.
 * - `change`: the current version ends at the row's time, and the row follows it.
 * - `correct`: the current version came from the same page, which now gives something else. The row takes its place.
 * - `revert`: the same, but the row equals the version before, so that one goes on.
 */
export type VersionStep = 'add' | 'change' | 'correct' | 'revert';

/** The rows of a load that are in neither list are unchanged. */
export interface VersionPlan {
  /** By index in the load, in rising order. */
  readonly steps: ReadonlyMap<number, VersionStep>;
  /** For each row that reverts, the start of the version that goes on. */
  readonly resumedFrom: ReadonlyMap<number, Date>;
  /** How many rows are older than what the table knows of their item. */
  readonly outdated: number;
}

interface Version {
  readonly hash: unknown;
  readonly fromMs: number;
  /** Infinity while it is current. */
  readonly toMs: number;
}

/** Compares a load with the versions of one spider. Without `reader` there is no table yet. */
export async function compareVersions(
  load: Load,
  reader: TableReader | undefined,
  spiderName: string,
): Promise<VersionPlan> {
  const cellsOf = (name: string) => load.columns.find(({ column }) => foldName(column.name) === name)?.cells ?? [];
  const [hashes, starts] = [cellsOf(VERSION_HASH), cellsOf(VALID_FROM)];
  const known = reader ? await currentHashes(load, reader, spiderName) : new Set();
  const indexes: number[] = [];
  for (let index = 0; index < hashes.length; index++) if (!known.has(hashes[index])) indexes.push(index);
  const versions = reader && indexes.length > 0 ? await versionsOf(load, indexes, reader, spiderName) : [];

  const plan = { steps: new Map<number, VersionStep>(), resumedFrom: new Map<number, Date>(), outdated: 0 };
  for (const [place, index] of indexes.entries()) {
    const own = versions[place] ?? [];
    const { step, resumed } = own.length === 0 ? ADD : stepFor(hashes[index], millisecondsOf(starts[index]), own);
    if (step === 'outdated') plan.outdated += 1;
    else if (step !== 'unchanged') plan.steps.set(index, step);
    if (resumed) plan.resumedFrom.set(index, new Date(resumed.fromMs));
  }
  return plan;
}

/** Whether a table has the columns of a history, and rows of this spider. */
export async function hasVersions(reader: TableReader, spiderName: string): Promise<boolean> {
  const hasColumns = [VALID_FROM, VALID_TO, VERSION_HASH].every((name) => columnNamed(reader.columns, name));
  return hasColumns && (await reader.contents(reader.ownRows(spiderName))).rows > 0;
}

/** Rows that the destination has refused count as nothing. */
export function countVersions(load: Load, steps: VersionPlan['steps'], refused: readonly { position: number }[]) {
  const lost = new Set(refused.map(({ position }) => position));
  const landed = [...steps].filter(([index]) => !lost.has(load.positions[index] as number));
  const added = landed.filter(([, step]) => step === 'add').length;
  return { added, changed: landed.length - added } satisfies VersionCounts;
}

const ADD = { step: 'add', resumed: undefined } as const;

function stepFor(hash: unknown, timeMs: number, versions: readonly Version[]) {
  const just = (step: VersionStep | 'unchanged' | 'outdated', resumed?: Version) => ({ step, resumed });
  const current = versions.filter(({ toMs }) => toMs === Infinity);
  if (current.length === 1 && current[0]?.hash === hash) return just('unchanged');
  if (versions.some(({ fromMs, toMs }) => (toMs === Infinity ? fromMs : toMs) > timeMs)) return just('outdated');
  if (current.length === 0) return ADD;
  if (current.some(({ fromMs }) => fromMs < timeMs)) return just('change');
  const resumed = versions.find((version) => version.toMs === timeMs && version.hash === hash);
  return just(resumed ? 'revert' : 'correct', resumed);
}

/** A hash covers the key, so it settles most rows. */
async function currentHashes({ itemKey }: Load, reader: TableReader, spiderName: string): Promise<Set<unknown>> {
  const hash = columnNamed(reader.columns, VERSION_HASH);
  if (!hash) return new Set();
  const where = [reader.ownRows(spiderName), reader.isCurrent(VALID_TO)];
  const key = columnsOf(itemKey);
  const hashes = new Set<unknown>();
  for await (const rows of reader.near(itemKey, [...key, hash], where)) {
    const ids = new Set<KeyId>();
    for (const row of rows) {
      ids.add(keyIdOf(key, (part) => row[part]));
      hashes.add(row[key.length]);
    }
    // An item may have a second current row, which was written in another mode or under a wider key.
    if (ids.size < rows.length || hashes.has(null)) return new Set();
  }
  return hashes;
}

/** A row from before the table kept history has held since it was fetched. */
async function versionsOf({ itemKey }: Load, indexes: readonly number[], reader: TableReader, spiderName: string) {
  const wanted = [
    ...[VERSION_HASH, VALID_FROM, VALID_TO].map((name) => columnNamed(reader.columns, name)),
    reader.time,
  ];
  const present = wanted.filter((column) => column !== undefined);
  const places = wanted.map((column) => (column ? present.indexOf(column) : -1));
  const found = await reader.withKeys(pickRows(itemKey, indexes), present, [reader.ownRows(spiderName)]);
  return found.map((rows) =>
    rows.map((row): Version => {
      const [hash, from, to = null, time] = places.map((place) => row[place]);
      return { hash, fromMs: millisecondsOf(from ?? time), toMs: to === null ? Infinity : millisecondsOf(to) };
    }),
  );
}
