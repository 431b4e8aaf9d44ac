import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { describe, test } from 'node:test';
import { h5py, needsH5py } from '../support/h5py.ts';
import { needsShared } from '../support/needs.ts';
import { COLUMNS, granule, OMI, OMPS, so2Project } from '../support/so2.ts';
import { referenceOf, SHORT_ROWS, shortOmps, testValuesIn } from '../support/so2-values.ts';

describe('so2', { ...needsShared(), ...needsH5py() }, () => {
  testValuesIn({ name: 'SQLite', time: 'time', isWhole: true });

  test('a later run loads only new and changed granules, and never doubles a row', async (t) => {
    const folder = so2Project(t, {
      'my data/a.H5': shortOmps(t),
      'my data/2024/b #1.he5': granule(OMI),
      'my data/._a.H5': 'a resource fork',
      'my data/notes.txt': '',
    });
    const run = async () => {
      const { code, stderr } = await folder.run(['so2', '-a', 'dir=my data']);
      assert.equal(code, 0, stderr);
      return folder.counts();
    };
    const loadedAt = () => folder.sql("select distinct scraped_time from so2 where granule = 'b #1.he5'");

    assert.deepEqual(await run(), { 'a.H5': SHORT_ROWS, 'b #1.he5': 560 });
    const before = loadedAt();
    assert.deepEqual(await run(), { 'a.H5': SHORT_ROWS, 'b #1.he5': 560 });

    folder.write('my data/a.H5', granule(OMI));
    folder.write('my data/c.Nc4', granule(OMI));
    const counts = { 'a.H5': 560, 'b #1.he5': 560, 'c.Nc4': 560 };
    assert.deepEqual(await run(), counts);
    assert.deepEqual(loadedAt(), before);

    const database = readFileSync(folder.path('storage/items.db'));
    rmSync(folder.path('storage'), { recursive: true });
    folder.write('storage/items.db', database);
    assert.deepEqual(await run(), counts);
  });

  test('damaged and foreign files are named, leave no row, and the others go on', async (t) => {
    const folder = so2Project(t, {
      'data/cut.h5': granule(OMPS).subarray(0, 100_000),
      'data/page.h5': '<html>Log in</html>',
      'data/half.h5': granule(OMPS),
      'data/whole.nc4': granule(OMI),
    });
    h5py(folder.path('data/foreign.h5'), 'w', "f['temperature'] = [1]");
    // Long enough that the first slice is read before the damage is met.
    const lengthen = `for group in f.values():
  for name in list(group):
    values = np.concatenate([group.pop(name)[()]] * 6)
    group.create_dataset(name, data=values, chunks=(400, *values.shape[1:]), compression='gzip')
f['SCIENCE_DATA/Flag_SO2'].id.write_direct_chunk((2000, 0), b'not deflate')`;
    h5py(folder.path('data/half.h5'), 'r+', lengthen);

    const { code, stderr } = await folder.run(['so2']);
    assert.equal(code, 3, stderr);
    assert.match(stderr, /cut\.h5: it is damaged/);
    assert.match(stderr, /half\.h5: it is damaged/);
    assert.match(stderr, /page\.h5: it is not an HDF5 file/);
    assert.match(stderr, /foreign\.h5: it is not a known SO2 product/);
    assert.deepEqual(folder.counts(), { 'whole.nc4': 560 });

    for (const name of ['cut', 'page', 'half', 'foreign']) folder.write(`data/${name}.h5`, granule(OMI));
    const again = await folder.run(['so2']);
    assert.equal(again.code, 0, again.stderr);
    assert.deepEqual(Object.values(folder.counts()), [560, 560, 560, 560, 560]);
  });

  test('a folder without granules, or with two of one name, says what to do', async (t) => {
    const folder = so2Project(t, { 'other/notes.txt': '', 'twins/a.h5': '', 'twins/old/a.h5': '' });
    for (const [args, message] of [
      [[], /no granules in data\..*npx crawl so2 -a from=/],
      [['-a', 'dir=other'], /no granules in other\./],
      [['-a', 'dir=twins'], /twins\/a\.h5 and .*twins\/old\/a\.h5 share/],
    ]) {
      const { code, stderr } = await folder.run(['so2', ...args]);
      assert.equal(code, 2, stderr);
      assert.match(stderr, message);
    }
  });

  test('blank times are null, and a leap second stays a timestamp', async (t) => {
    const folder = so2Project(t, { 'data/a.h5': shortOmps(t) });
    h5py(folder.path('data/a.h5'), 'r+', "f['GEOLOCATION_DATA/TimeUTC'][:2] = [b' ', b'2016-12-31T23:59:60.250000Z']");
    await folder.run(['so2', '-O', 'out.jsonl']);
    const rows = folder.jsonLines('out.jsonl');
    assert.deepEqual([rows[35].time, rows[36].time], [null, '2016-12-31T23:59:59.999999Z']);
  });

  test("the quality stage keeps what NASA's advice keeps", async (t) => {
    const folder = so2Project(t, { 'data/omps.h5': granule(OMPS), 'data/omi.nc4': granule(OMI) });
    const { code, stderr } = await folder.run(['so2', '-s', 'ITEM_PIPELINES={"so2-quality": 100}']);
    assert.equal(code, 0, stderr);

    const kept = (name, edges) =>
      referenceOf(name)
        .map((row) => Object.fromEntries(COLUMNS.map((column, position) => [column, row[position]])))
        .filter(({ sza, anom, pixel }) => sza <= 70 && anom !== 1 && !edges.includes(pixel)).length;
    assert.deepEqual(folder.counts(), { 'omps.h5': kept(OMPS, [1, 2, 35, 36]), 'omi.nc4': kept(OMI, []) });
  });
});

test('a table that is gone is filled anew', needsShared(), async (t) => {
  const folder = so2Project(t, { 'data/a.nc4': granule(OMI) });
  await folder.run(['so2']);
  rmSync(folder.path('storage/items.db'));
  assert.match((await folder.run(['so2'])).stderr, /The table is missing/);
  assert.deepEqual(folder.counts(), { 'a.nc4': 560 });
  assert.match((await folder.run(['so2'])).stderr, /1 page not parsed again/);
});
