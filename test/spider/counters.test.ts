import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Counters } from '../../src/spider/events.ts';

test('a counter may have the name of a member of every object', () => {
  const counters = new Counters();
  assert.equal(counters.get('toString'), 0);
  counters.inc('constructor');
  counters.inc('constructor', 2);
  assert.deepEqual(counters.values, { constructor: 3 });
});
