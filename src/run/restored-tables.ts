import type { Sink } from '../delivery/sink.ts';
import type { TableAddress } from '../incremental/incremental.ts';
import { outputsOf, type StoredRun } from './history.ts';
import { timeOf } from './removals/evidence.ts';

/**
 * Whether a history, or a table with a merge key, has gone back to an earlier state, as from a backup. Their rows may well
 * be older than their pages, but they never lose their newest one.
 */
export async function isRestored(sink: Sink, { route }: TableAddress, earlier: readonly StoredRun[]): Promise<boolean> {
  const { name, destination } = sink;
  const hasAdded = (run: StoredRun) =>
    outputsOf(run).some(({ table, counts: { versions, delivered, outdated } }) => {
      if (table.sink !== name || table.route !== route) return false;
      if (table.mode === 'history') return Boolean(versions?.added || versions?.changed);
      return table.mode === 'upsert' && Boolean(table.mergeKey?.length) && delivered > outdated;
    });
  const isHere = ({ state: { terms } }: StoredRun) => terms.places[name] === destination.capabilities.place;
  const last = earlier.find((run) => isHere(run) && !run.state.terms.replays && hasAdded(run));
  const newestMs = last && (await destination.inspect?.(JSON.parse(route)))?.newestAt?.getTime();
  if (last === undefined || newestMs === undefined) return false;
  // The column may hold only whole seconds.
  return newestMs + (newestMs % 1000 === 0 ? 1000 : 0) < timeOf(last).getTime();
}
