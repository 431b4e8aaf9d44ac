import type { Sink } from '../delivery/sink.ts';
import type { Period } from '../incremental/undone.ts';
import { outputsOf, type StoredRun } from './history.ts';
import { timeOf } from './removals/evidence.ts';

/**
 * The time of the last run that has added to a history, or to a table with a merge key. Their rows may well be older than
 * their pages, but they never lose their newest one.
 */
export function lastAdditionTo(
  { name, destination }: Sink,
  route: string,
  earlier: readonly StoredRun[],
): Period | undefined {
  const hasAdded = (run: StoredRun) =>
    outputsOf(run).some(({ table, counts: { versions, delivered, outdated } }) => {
      if (table.sink !== name || table.route !== route) return false;
      if (table.mode === 'history') return Boolean(versions?.added || versions?.changed);
      return table.mode === 'upsert' && Boolean(table.mergeKey?.length) && delivered > outdated;
    });
  const isHere = ({ state: { terms } }: StoredRun) => terms.places[name] === destination.capabilities.place;
  const last = earlier.find((run) => isHere(run) && !run.state.terms.replays && hasAdded(run));
  return last && { from: timeOf(last), until: last.activeAt };
}
