import assert from 'node:assert/strict';
import { test } from 'node:test';
import { needsMariaDb, needsPostgres } from '../support/sql-servers.ts';
import { loadSequences } from './bundle.ts';
import { chooseFeatures, PLAIN_MODES } from './features.ts';

const { playSequences } = await loadSequences();

const NEEDS = { postgres: needsPostgres(), mariadb: needsMariaDb(), mssql: {}, oracle: {}, bigquery: {} };

const MAX_SEQUENCES = 30;

for (const [index, [engine, options]] of Object.entries(NEEDS).entries()) {
  for (const [kind, other, command] of [
    ['spiders', 'jobs', 'run'],
    ['jobs', 'spiders', 'job'],
  ]) {
    test(`history and removals of several ${kind} follow the model in ${engine}`, options, async () => {
      const features = chooseFeatures({
        without: [...PLAIN_MODES, 'tables', 'workers', 'archive', 'store', 'nights', other],
      });
      // Each new kind of step changes what a seed draws, so the test plays on until it has seen these endings.
      const awaited = new Set([`${command} 0`, `${command} killed`]);
      for (let count = 0; count < 3 || awaited.size > 0; count++) {
        assert.ok(count < MAX_SEQUENCES, `no sequence had the ending ${[...awaited]}`);
        const seed = index * MAX_SEQUENCES + count;
        const { failure, exits } = await playSequences({ sequences: 1, seed, features, engine });
        assert.ok(failure === undefined, failure);
        for (const exit of Object.keys(exits)) awaited.delete(exit);
      }
    });
  }
}

test('incremental nights that alternate between two schemas follow the model', needsPostgres(), async () => {
  const features = chooseFeatures({ only: ['nights', 'schemas', 'append', 'incremental'] });
  const { failure } = await playSequences({ sequences: 50, seed: 101, features, engine: 'postgres' });
  assert.ok(failure === undefined, failure);
});
