// Others may delete or overwrite a job's rows, or restore its table from a backup, between two of its runs.
import type { Destination, Target } from '../delivery/destination.ts';
import { keyOf } from '../item/identity.ts';
import { isUpsertedByKey, type Table } from '../project/tables.ts';
import { groupKey } from './findings.ts';
import type { Versions } from './versions.ts';

/** When a run's pages were fetched. */
export interface Period {
  readonly from: Date;
  readonly until: Date;
}

/** How a job writes to a table. */
export interface Written {
  readonly target: Target;
  /** The last run that has added to a history or written a group, if there was one. */
  readonly lastAddition: Period | undefined;
}

interface KnownTable extends Written {
  readonly scope: number;
  readonly table: Table;
  readonly destination: Destination;
}

/** Forgets all of a table that has gone back in time or has too few rows. Otherwise it doubts single keys. */
export async function forgetUndone(versions: Versions, known: KnownTable): Promise<void> {
  const { scope, table, destination, target, lastAddition } = known;
  const isKeyed = table.mode === 'history' || table.mode === 'upsert';
  const hasRowPerItem = isKeyed && table.mergeKey.length === 0;
  const contents = hasRowPerItem || lastAddition ? await destination.inspect?.(target.route) : undefined;
  const lacksRows = hasRowPerItem && contents !== undefined && contents.rows < versions.itemCount(scope);
  if (lacksRows || isBefore(contents?.newestAt, lastAddition?.from)) versions.forget(scope);
  else if (isKeyed) await doubtUndoneKeys(versions, known);
}

/** The column may hold only whole seconds. */
function isBefore(stored: Date | undefined, time: Date | undefined): boolean {
  if (stored === undefined || time === undefined) return false;
  return stored.getTime() + (stored.getMilliseconds() === 0 ? 1000 : 0) < time.getTime();
}

function isWithin({ from, until }: Period, time: number, slackMs: number): boolean {
  return time >= from.getTime() - slackMs && time <= until.getTime() + slackMs;
}

/** Each key is compared by its own time, because another job's row may land long after it was fetched. */
async function doubtUndoneKeys(versions: Versions, known: KnownTable): Promise<void> {
  const { scope, destination, target, lastAddition } = known;
  const isMerged = target.mergeKey.length > 0;
  const fields = isMerged ? target.mergeKey : target.key;
  const current = await destination.currentKeys?.({ ...target, key: fields }, new Date(0));
  if (current === undefined) return;
  const lost = versions.held(scope, isMerged ? 'groups' : 'items');
  const times = Array.from({ length: current.count }, (_, place) => current.timeAt(place));
  // A column that holds only whole seconds may have rounded the job's own time up.
  const slackMs = times.some((time) => time % 1000 > 0) ? 0 : 500;
  const keyAt = (place: number) => {
    const stored = keyOf(current.keyAt(place), fields);
    return isMerged ? groupKey(stored) : stored;
  };
  // Another job's later rows hide from the table's newest time that it was restored, but this job's own rows show it.
  const isAdded = (time: number) => lastAddition !== undefined && isWithin(lastAddition, time, 2 * slackMs);
  const isRestored =
    [...lost.values()].some(isAdded) && !times.some((time, place) => isAdded(time) && lost.has(keyAt(place)));

  for (const [place, time] of times.entries()) {
    const key = keyAt(place);
    const ownTime = lost.get(key) ?? -Infinity;
    const isOwn = time - slackMs <= ownTime;
    // The job's row was lost if an older one stands in its place. A version or a group may well be older than its pages.
    const isComparable = isRestored || (isUpsertedByKey(target) && slackMs === 0);
    const isOlder = isComparable && current.isNewer(place) && time < ownTime;
    // Only an upsert of the item takes away the earlier rows that were appended under its key.
    const hasLeftovers = isUpsertedByKey(target) && current.isRepeated(place);
    if (!isOlder && !hasLeftovers) lost.delete(key);
    if (current.isNewer(place) && !isOwn) versions.doubtBefore(scope, key, time - slackMs);
  }
  // Other jobs' rows can hide from a count that this one's are gone.
  for (const key of lost.keys()) {
    versions.doubtHeld(scope, key);
    versions.doubtKept(scope, key);
  }
}
