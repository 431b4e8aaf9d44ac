import type { Sink } from '../delivery/sink.ts';
import type { Addition } from '../incremental/undone.ts';
import type { Journal } from '../journal/journal.ts';
import { outputsOf, type StoredRun } from './history.ts';
import { timeOf } from './removals/evidence.ts';

/** By table, its latest addition, which may be older than the runs that are kept. */
const LAST_ADDITIONS = 'last additions';

/** The runs that have added to a history, or to a table with a merge key, from the latest back. */
export function additionsTo(sink: Sink, route: string, earlier: readonly StoredRun[], journal: Journal): Addition[] {
  const store = journal.jobStore<Addition>(LAST_ADDITIONS);
  const key = `${sink.destination.capabilities.place} ${route}`;
  const [last = store.get(key), ...others] = additionsIn(earlier, sink, route);
  if (last === undefined) return [];
  store.set(key, last);
  return [last, ...others];
}

function additionsIn(earlier: readonly StoredRun[], { name, destination }: Sink, route: string): Addition[] {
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
