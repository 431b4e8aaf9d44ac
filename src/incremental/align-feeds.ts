import type { Sink } from '../delivery/sink.ts';
import type { Connection } from '../journal/connection.ts';
import { CHANGES, feedsIn } from './scopes.ts';
import { Versions } from './versions.ts';

/**
 * What a feed of changes has been sent is recorded under its position, so this moves the records to today's positions. A
 * feed keeps the record of its name. One with a new name is taken for a renamed one, if some record has lost its feed.
 */
export function alignFeeds(sinks: readonly Sink[], connection: Connection): void {
  const versions = new Versions(connection);
  const scopes = versions.scopes().filter(({ place }) => place.startsWith(CHANGES));
  const free = new Set(scopes.map(({ place }) => place).sort());
  const own = feedsIn(sinks).map(({ name }) => {
    const place = scopes.find((scope) => scope.sink === name && free.has(scope.place))?.place;
    if (place !== undefined) free.delete(place);
    return place;
  });

  const newCount = own.filter((place) => place === undefined).length;
  const left = [...free];
  // A feed that was given up earlier has fallen behind.
  if (newCount > 0 && left.length > newCount)
    left.sort((first, second) => versions.newestAt(second) - versions.newestAt(first));
  const renamed = left.splice(0, newCount).sort();
  const places = [...own.map((place) => place ?? renamed.shift()), ...left];
  const moves = [...places.entries()].filter(([position, place]) => place && place !== `${CHANGES}${position}`);
  // No two tables may have one place, even for a moment.
  for (const [position, place] of moves) versions.move(place as string, `moving ${position}`);
  for (const [position] of moves) versions.move(`moving ${position}`, `${CHANGES}${position}`);
}
