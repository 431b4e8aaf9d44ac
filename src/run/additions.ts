import type { Sink } from '../delivery/sink.ts';
import type { Addition } from '../incremental/undone.ts';
import { outputsOf, type StoredRun } from './history.ts';
import { timeOf } from './removals/evidence.ts';

/** The runs that have added to a history, or to a table with a merge key, from the latest back. */
export function additionsTo({ name, destination }: Sink, route: string, earlier: readonly StoredRun[]): Addition[] {
  const isHere = ({ state: { terms } }: StoredRun) => terms.places[name] === destination.capabilities.place;
  return earlier.flatMap((run) => {
    const output = outputsOf(run).find(({ table }) => table.sink === name && table.route === route);
    if (output === undefined || !isHere(run) || run.state.terms.replays) return [];
    const { mode, mergeKey } = output.table;
    const { versions: { added = 0, changed = 0 } = {}, delivered, outdated } = output.counts;
    const period = { fromMs: timeOf(run).getTime(), untilMs: run.activeAt.getTime() };
    if (mode === 'history') return added + changed > 0 ? { ...period, unchanged: delivered - added - changed } : [];
    return mode === 'upsert' && mergeKey?.length && delivered > outdated ? { ...period, unchanged: Infinity } : [];
  });
}
