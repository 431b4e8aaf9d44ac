import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadSequences } from './bundle.ts';
import { chooseFeatures } from './features.ts';

const { playSequences } = await loadSequences();

test('random sequences of changes, kills and repairs leave every table as the model says', async () => {
  const features = chooseFeatures({ without: ['jobs', 'nights'] });
  const { failure, exits } = await playSequences({ sequences: 18, seed: 3, features });
  assert.ok(failure === undefined, failure);
  for (const exit of ['run 0', 'run 3', 'run 130', 'run killed', 'retry 0', 'publish 0', 'with a 304']) {
    assert.ok(exits[exit] > 0, `no sequence had the ending ${exit}`);
  }
});

test("and jobs of one spider leave each other's rows alone", async () => {
  const features = chooseFeatures({ without: ['spiders', 'nights'] });
  const { failure, exits } = await playSequences({ sequences: 5, seed: 1, features });
  assert.ok(failure === undefined, failure);
  assert.ok(exits['job 0'] > 0 && exits['job 3'] > 0, `the endings were ${JSON.stringify(exits)}`);
});

test('and no night of one catalogue undoes a later one, however late it is continued', async () => {
  const features = chooseFeatures({ without: ['spiders', 'jobs'] });
  const { failure, exits } = await playSequences({ sequences: 10, seed: 1, features });
  assert.ok(failure === undefined, failure);
  for (const exit of ["night's run 0", "night's run 3", "night's retry 0"]) {
    assert.ok(exits[exit] > 0, `no sequence had the ending ${exit}`);
  }
});
