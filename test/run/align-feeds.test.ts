import assert from 'node:assert/strict';
import { test } from 'node:test';
import { alignFeeds } from '../../src/incremental/align-feeds.ts';
import { Versions } from '../../src/incremental/versions.ts';
import { Journal } from '../../src/journal/journal.ts';

/** Each letter is a feed, and `c` was written last. Gives whose record each of today's feeds gets, or `-` for none. */
function recordsOf(before, today) {
  const journal = Journal.temporary();
  const versions = new Versions(journal.connection);
  for (const [position, sink] of [...before].entries()) {
    const id = versions.enter({ sink, place: `changes ${position}`, route: '{}', name: '' }, ['id']);
    versions.sight(id, '[1]', 'digest', { owner: 1, page: '', fetchedAt: sink === 'c' ? 2 : 1 });
    versions.advance(id);
  }
  const sinks = [...today].map((name) => ({ name, destination: { capabilities: { hasTables: false } } }));
  alignFeeds(sinks, journal.connection);
  const scopes = versions.scopes();
  journal.close();
  return sinks.map((_, position) => scopes.find(({ place }) => place === `changes ${position}`)?.sink ?? '-').join('');
}

test('a feed of changes keeps its record when others are added, dropped, moved or renamed', () => {
  const todays = { xab: '-ab', b: 'b', ba: 'ba', xy: 'ab', xa: 'ba' };
  for (const [today, expected] of Object.entries(todays)) assert.equal(recordsOf('ab', today), expected);
  assert.equal(recordsOf('ac', 'x'), 'c');
});
