import type { Sink } from '../delivery/sink.ts';
import { Versions } from '../incremental/versions.ts';
import type { Journal } from '../journal/journal.ts';
import type { StoredRun } from './history.ts';

const SCHEMA_OR_SOCKET = / \(.*\)(?=, table )/;

/** Release 0.1.0 left a database's schema and socket out of its place. What it has noted is taken to be of today's. */
export function adoptFormerPlaces(journal: Journal, sinks: readonly Sink[]): void {
  for (const { name, destination } of sinks) {
    const { place } = destination.capabilities;
    const former = place.replace(SCHEMA_OR_SOCKET, '');
    const [last] = former === place ? [] : journal.runs<StoredRun>();
    if (!last?.state.terms.stampsLate || last.state.terms.places[name] !== former) continue;
    const { terms } = last.state;
    last.state = { ...last.state, terms: { ...terms, places: { ...terms.places, [name]: place } } };
    journal.saveRun(last);
    new Versions(journal.connection).move(former, place);
  }
}
