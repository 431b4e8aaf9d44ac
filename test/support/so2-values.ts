// The comparison of the so2 job's table with h5py's values, for any SQL engine.
import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { h5py } from './h5py.ts';
import { scratchFolder } from './project.ts';
import { COLUMNS, granule, OMI, OMPS, referenceRows, so2Project } from './so2.ts';

const integersOf = (row) =>
  Object.fromEntries(['pixel', 'anom', 'volc'].map((name) => [name, row[name] && +row[name]]));

export const SHORT_ROWS = 40 * 36;
let shortOrbit;

/** The first 40 scans of the OMPS granule. */
export function shortOmps(t) {
  if (shortOrbit) return shortOrbit;
  const path = join(scratchFolder(t), OMPS);
  writeFileSync(path, granule(OMPS));
  const shorten = `for group in f.values():
  for name in list(group):
    old = group.pop(name)
    group.create_dataset(name, data=old[:40]).attrs.update(old.attrs)`;
  h5py(path, 'r+', shorten);
  shortOrbit = readFileSync(path);
  return shortOrbit;
}

const references = {};

export function referenceOf(name) {
  references[name] ??= referenceRows(name);
  return references[name];
}

/** `time` is the engine's SQL for the column as text. Unless it `isWhole`, a part of the larger granule is loaded. */
export function testValuesIn(engine) {
  test(`every value in ${engine.name} is h5py's, also after a reload`, engine.needs ?? {}, async (t) => {
    const orbit = engine.isWhole ? granule(OMPS) : shortOmps(t);
    const folder = so2Project(t, { [`data/${OMPS}`]: orbit, [`data/${OMI}`]: granule(OMI) });
    const server = await engine.start?.();
    t.after(() => server?.stop());
    const { url, sql } = (await server?.database()) ?? { url: 'sqlite:storage/items.db', sql: folder.sql };
    for (const isIncremental of [true, false]) {
      const { code, stderr } = await folder.run(['so2', '-s', `SQL_URL=${url}`, '-s', `INCREMENTAL=${isIncremental}`]);
      assert.equal(code, 0, stderr);
      // The second run reloads one granule, and must leave the other's rows alone.
      rmSync(folder.path('data', OMPS), { force: true });
    }

    const read = async (name) => {
      const rows = await sql(
        `select so2.*, ${engine.time} as utc from so2 where granule = '${name}' order by time, pixel`,
      );
      // PostgreSQL's driver gives 64-bit integers as text.
      return rows.map((row) => ({ ...row, ...integersOf(row), time: row.utc }));
    };
    const [omps, omi] = [await read(OMPS), await read(OMI)];
    const valuesOf = (rows) => rows.map((row) => COLUMNS.map((column) => row[column]));
    assert.deepEqual(valuesOf(omps), referenceOf(OMPS).slice(0, engine.isWhole ? Infinity : SHORT_ROWS));
    assert.deepEqual(valuesOf(omi), referenceOf(OMI));
    assert.deepEqual([omps[35].time, omps[36].time], ['2013-07-18T10:07:29.876459Z', '2013-07-18T10:07:37.364640Z']);
    // The file's own SecondsInDay for this scan is 65825.52.
    assert.deepEqual([omi.length, omi[0].time], [560, '2024-09-10T18:17:05.523161Z']);
    if (!engine.isWhole) return;

    const measured = omps.map((row) => row.pbl).filter((pbl) => pbl !== null);
    assert.deepEqual([omps.length, new Set(omps.map((row) => row.time)).size], [14_400, 400]);
    assert.equal(omps.length - measured.length, 3127);
    assert.equal((measured.reduce((sum, pbl) => sum + pbl) / measured.length).toFixed(7), '0.0754101');
  });
}
