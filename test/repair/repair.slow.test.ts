import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SHOPS } from './shops.ts';
import { trial } from './trials.ts';

test('a few seeded redesigns of each kind of spider are repaired', async () => {
  for (const name of Object.keys(SHOPS)) {
    const { outcome, problems, difference } = await trial(name, 1);
    assert.equal(outcome, 'right', JSON.stringify({ name, problems, difference }));
  }
});
