import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { describe, test } from 'node:test';
import { startBigQuery } from '../support/bigquery/server.ts';
import { needsH5py } from '../support/h5py.ts';
import { needsShared } from '../support/needs.ts';
import { granule, OMI, OMPS, so2Project } from '../support/so2.ts';
import { testValuesIn } from '../support/so2-values.ts';
import { needsMariaDb, needsPostgres, startMariaDb, startPostgres } from '../support/sql-servers.ts';

const ENGINES = [
  {
    name: 'PostgreSQL',
    needs: needsPostgres(),
    start: startPostgres,
    time: `to_char(time at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')`,
  },
  { name: 'MariaDB', needs: needsMariaDb(), start: startMariaDb, time: "date_format(time, '%Y-%m-%dT%T.%fZ')" },
];

describe('so2', { ...needsShared(), ...needsH5py() }, () => {
  for (const engine of ENGINES) testValuesIn(engine);
});

test('granules load into BigQuery, and loading them again doubles no row', needsShared(), async (t) => {
  const bigquery = await startBigQuery(t);
  const folder = so2Project(t, { 'data/a.h5': granule(OMPS), 'data/b.nc4': granule(OMI) });
  for (const more of [[], ['-s', 'INCREMENTAL=false']]) {
    const { code, stderr } = await folder.run(['so2', ...bigquery.args(), ...more]);
    assert.equal(code, 0, stderr);
    rmSync(folder.path('data/a.h5'), { force: true });
  }
  const rows = bigquery.rows('scraped.so2');
  const omps = rows.filter((row) => row.granule === 'a.h5');
  assert.deepEqual([rows.length, omps.length, omps.filter((row) => row.pbl === null).length], [14_960, 14_400, 3127]);
  assert.equal(bigquery.types('scraped.so2').time, 'TIMESTAMP');
});
