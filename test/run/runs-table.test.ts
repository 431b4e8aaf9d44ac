import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { createMask } from '../../src/log/secrets.ts';
import { startBigQuery } from '../support/bigquery/server.ts';
import { scratchFolder } from '../support/project.ts';
import { jobAt, keepsRuns, night } from '../support/runs-table.ts';

describe('the runs table keeps a row for each run and table, and gives the runs to compare with', () => {
  test('in SQLite', (t) => keepsRuns(t, { SQL_URL: `sqlite:${join(scratchFolder(t), 'items.db')}` }));
});

test('a lost answer doubles no row, and a first verdict needs no DML', async (t) => {
  const bigquery = await startBigQuery(t, { pollsUntilDone: 0, sandbox: true });
  const { tableOf, rows, warnings, place } = await jobAt(t, bigquery.settings());
  const killed = night(1, 'abandoned', { terms: { source: 'live', places: { sql: place } } });
  bigquery.fail('jobs.insert', 'commit-then-drop');
  await tableOf(night(2, 'passed'), { earlier: [killed] }).save({ isNew: true });
  assert.deepEqual((await rows('{status}')).flat(), ['abandoned', 'abandoned', 'passed', 'passed']);
  assert.deepEqual(warnings, []);
});

test('a destination that refuses or hangs gives a warning, and good local runs need none', async (t) => {
  const bigquery = await startBigQuery(t, { denied: ['bigquery.jobs.create'] });
  const { tableOf, warnings } = await jobAt(t, bigquery.settings());
  const earlier = [night(1, 'passed')];
  assert.deepEqual(await tableOf(night(2, 'checking'), { earlier }).history(), earlier);
  assert.deepEqual(bigquery.calls(), []);

  await tableOf(night(2, 'passed')).save({ isNew: true });
  bigquery.fail('*', 'hang');
  assert.deepEqual(await tableOf(night(3, 'checking'), { patienceSecs: 0.05 }).history(), []);
  assert.match(warnings.join('\n'), /^Run 2 may be missing.*jobs\.create.*\nThis run is not compared.*took over/);
});

test('secrets stay out, and a job with one is found again', async (t) => {
  const { tableOf, rows } = await jobAt(t, { SQL_URL: `sqlite:${join(scratchFolder(t), 'items.db')}` });
  const args = { api_key: 's3cr3t-value' };
  const job = { args, mask: createMask({}, args) };
  const failedChecks = [{ name: 'error', message: 'It failed with s3cr3t-value.' }];
  await tableOf(night(1, 'failed', { failedChecks }), { job }).save({ isNew: true });
  assert.equal((await rows('{message}'))[0][0], 'It failed with ***.');
  assert.equal((await tableOf(night(2, 'checking'), { job }).history()).length, 1);
});
