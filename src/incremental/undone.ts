// Others may delete or overwrite a job's rows, or restore its table from a backup, between two of its runs.
import type { Destination, Target } from '../delivery/destination.ts';
import { keyOf } from '../item/identity.ts';
import { isUpsertedByKey, type Table } from '../project/tables.ts';
import { groupKey } from './findings.ts';
import type { Versions } from './versions.ts';

/** A run that has added versions to a history, or has written groups. Those may well be older than the job's pages. */
export interface Addition {
  /** When its pages were fetched. */
  readonly fromMs: number;
  readonly untilMs: number;
  /** How many of its items may have left an older row as it was. */
  readonly unchanged: number;
}

/** How a job writes to a table. */
export interface OwnWrites {
  readonly target: Target;
  /** The latest comes first. */
  readonly additions: readonly Addition[];
}

interface KnownTable extends OwnWrites {
  readonly scope: number;
  readonly table: Table;
  readonly destination: Destination;
}

/** Forgets all of a table that has gone back in time or has too few rows. Otherwise it doubts single keys. */
export async function forgetUndone(versions: Versions, known: KnownTable): Promise<void> {
  const { scope, table, destination, target, additions } = known;
  const [last] = additions;
  const isKeyed = table.mode === 'history' || table.mode === 'upsert';
  const hasRowPerItem = isKeyed && table.mergeKey.length === 0;
  const contents = hasRowPerItem || last ? await destination.inspect?.(target.route) : undefined;
  const lacksRows = hasRowPerItem && contents !== undefined && contents.rows < versions.itemCount(scope);
  // What the job has exported again since that run does not depend on it.
  const dependsOn = ({ untilMs }: Addition) => versions.oldestAt(scope) <= untilMs;
  if (lacksRows || (last && precedes(contents?.newestAt, last) && dependsOn(last))) versions.forget(scope);
  else if (isKeyed) await doubtUndoneKeys(versions, known);
}

/** The column may hold only whole seconds. */
function precedes(stored: Date | undefined, run: Addition): boolean {
  if (stored === undefined) return false;
  return stored.getTime() + (stored.getMilliseconds() === 0 ? 1000 : 0) < run.fromMs;
}

function isWithin(run: Addition | undefined, time: number, slackMs = 0): boolean {
  return run !== undefined && time >= run.fromMs - slackMs && time <= run.untilMs + slackMs;
}

/** Each key is compared by its own time, because another job's row may land long after it was fetched. */
async function doubtUndoneKeys(versions: Versions, known: KnownTable): Promise<void> {
  const { scope, destination, target, additions } = known;
  const [last] = additions;
  const isMerged = target.mergeKey.length > 0;
  const fields = isMerged ? target.mergeKey : target.key;
  const current = await destination.currentKeys?.({ ...target, key: fields }, new Date(0));
  if (current === undefined) return;
  const lost = versions.held(scope, isMerged ? 'groups' : 'items');
  const times = Array.from({ length: current.count }, (_, place) => current.timeAt(place));
  // A column that holds only whole seconds may have rounded the job's own time up.
  const slackMs = times.some((time) => time % 1000 > 0) ? 0 : 500;
  /** The keys whose rows are older than the job's pages, with the times of those pages. */
  const older = new Map<string, number>();
  const expectsLast = [...lost.values()].some((time) => isWithin(last, time));
  let hasLast = false;

  for (const [place, time] of times.entries()) {
    const stored = keyOf(current.keyAt(place), fields);
    const key = isMerged ? groupKey(stored) : stored;
    const ownTime = lost.get(key) ?? -Infinity;
    hasLast ||= lost.has(key) && isWithin(last, time, 2 * slackMs);
    if (current.isNewer(place) && time + 2 * slackMs < ownTime) older.set(key, ownTime);
    // Only an upsert of the item takes away the earlier rows that were appended under its key.
    if (!(isUpsertedByKey(target) && current.isRepeated(place))) lost.delete(key);
    if (current.isNewer(place) && time - slackMs > ownTime) versions.doubtBefore(scope, key, time - slackMs);
  }

  // An upsert always leaves its time. Elsewhere older rows are a loss only if the runs' counts cannot explain them.
  const isSetBack = isUpsertedByKey(target)
    ? slackMs === 0
    : (expectsLast && !hasLast) || additions.some((run) => countWithin(run, older.values()) > run.unchanged);
  // Other jobs' rows can hide from a count that this one's are gone.
  for (const key of [...lost.keys(), ...(isSetBack ? older.keys() : [])]) {
    versions.doubtHeld(scope, key);
    versions.doubtKept(scope, key);
  }
}

function countWithin(run: Addition, times: Iterable<number>): number {
  let count = 0;
  for (const time of times) if (isWithin(run, time)) count += 1;
  return count;
}
