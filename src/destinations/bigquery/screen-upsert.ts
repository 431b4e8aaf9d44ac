import type { Batch } from '../../delivery/destination.ts';
import { groupHash, rowsByKey } from '../table/row-keys.ts';
import { screenLoad, withoutRows } from '../table/screen-load.ts';
import type { Load } from '../table/table-store.ts';
import { earlierRowsOf, noteOutdatedGroups, repeatedAmong } from './earlier-rows.ts';
import { mayHaveLoaded } from './load-rows.ts';
import type { TableReference, TableResource } from './resources.ts';
import type { Session } from './session.ts';
import { CLEARS, REPEATS } from './statements.ts';

type Decision = {
  /** Positions in the batch. */
  readonly outdated: number[];
  readonly toClear: string[];
  /** Positions too. A decision of 0.1.0 lacks them. */
  readonly repeated?: number[];
};

interface Upsert {
  readonly batch: Batch;
  readonly load: Load;
  readonly target: TableReference;
  readonly resource: TableResource | undefined;
}

/** The load without its outdated rows, and with columns that mark its repeated keys and the rows of the groups to clear. */
export async function screenUpsert(session: Session, upsert: Upsert): Promise<Load> {
  const decision = await decide(session, upsert);
  const outdated = new Set(decision.outdated);
  const leftOut = upsert.load.positions.flatMap((position, index) => (outdated.has(position) ? index : []));
  const load = withRepeatsMarked(withoutRows(upsert.load, new Set(leftOut)), new Set(decision.repeated));
  if (load.mergeKey.length === 0) return load;

  const toClear = new Set(decision.toClear);
  const cells = new Array<true | null>(load.positions.length).fill(null);
  for (const [text, indexes] of rowsByKey(load.mergeKey, cells.length)) {
    if (!toClear.has(groupHash(text))) continue;
    for (const index of indexes) cells[index] = true;
  }
  return { ...load, columns: [...load.columns, { column: { name: CLEARS, kind: 'boolean' }, cells }] };
}

function withRepeatsMarked(load: Load, repeated: ReadonlySet<number>): Load {
  if (repeated.size === 0) return load;
  const cells = load.positions.map((position) => repeated.has(position) || null);
  return { ...load, columns: [...load.columns, { column: { name: REPEATS, kind: 'boolean' }, cells }] };
}

/** A batch whose jobs may have run keeps its decision, as the table may by now hold its own rows, unless it is a new table. */
async function decide(session: Session, { batch, load, target, resource }: Upsert): Promise<Decision> {
  const { checkpoint, run } = batch;
  const saved = checkpoint.read()?.screening as Decision | undefined;
  if (!resource) return { outdated: [], toClear: [] };
  const screenedIn = resource.creationTime ?? '';
  if (saved && checkpoint.read()?.screenedIn === screenedIn && mayHaveLoaded(checkpoint)) return saved;

  const { outdated, toClear, outdatedGroups } = await screenLoad(
    load,
    earlierRowsOf(session, target, resource, run, batch),
  );
  await noteOutdatedGroups(session, target, run, outdatedGroups);
  const repeated = new Set(await repeatedAmong(session, target, resource, load.itemKey));
  const positionsAt = (indexes: ReadonlySet<number>) => load.positions.filter((_, index) => indexes.has(index));
  const screening = { outdated: positionsAt(outdated), toClear: [...toClear], repeated: positionsAt(repeated) };
  await checkpoint.save({ ...checkpoint.read(), screening, screenedIn });
  return screening;
}
