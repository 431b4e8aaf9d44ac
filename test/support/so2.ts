import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { h5py } from './h5py.ts';
import { ROOT, shared } from './needs.ts';
import { project } from './project.ts';

export const OMPS = 'omps_orbit_rebuilt.h5';
export const OMI = 'OMI-Aura_L2-OMSO2_2024m0910t1735-o107221_v003-2024m0911t122019.SUB.nc4';

export const granule = (name) => readFileSync(shared('data', 'so2', name));

/** A project with the SO2 job. `counts` gives the rows of each granule in the default database. */
export function so2Project(t, files = {}) {
  const folder = project(t, files);
  const parts = readdirSync(join(ROOT, 'crawlers/so2')).map((name) => `crawlers/so2/${name}`);
  for (const path of ['crawlers/so2.ts', ...parts, 'pipelines/so2-quality.ts']) {
    folder.write(path, readFileSync(join(ROOT, path)));
  }
  const counts = () =>
    Object.fromEntries(folder.sql('select granule, count(*) from so2 group by granule').map(Object.values));
  return { ...folder, counts };
}

export const COLUMNS = ['pixel', 'lat', 'long', 'sat_lat', 'sat_long', 'sat_alt', 'sza', 'pbl', 'anom', 'volc', 'time'];

/** A granule's rows in the order of `COLUMNS`, by h5py and numpy alone. */
export function referenceRows(name) {
  const code = `from datetime import datetime, timedelta
datasets = {}
f.visititems(lambda path, entry: datasets.update({path.split('/')[-1]: entry}))
scans, pixels = datasets['Latitude'].shape
def column(name):
  if name not in datasets: return [None] * (scans * pixels)
  values = np.ma.masked_equal(datasets[name][()], datasets[name].attrs['_FillValue'][0])
  return (values.ravel() if values.ndim == 2 else values.repeat(pixels)).tolist()
if 'TimeUTC' in datasets:
  times = [text.decode() for text in datasets['TimeUTC']]
else:
  times = [(datetime(1993, 1, 1) + timedelta(seconds=tai - 10)).strftime('%Y-%m-%dT%H:%M:%S.%fZ') for tai in datasets['Time']]
names = '''Latitude Longitude SpacecraftLatitude SpacecraftLongitude SpacecraftAltitude SolarZenithAngle
  ColumnAmountSO2_PBL Flag_SAA Flag_SO2'''.split()
print(json.dumps(list(zip(list(range(1, pixels + 1)) * scans, *map(column, names), np.repeat(times, pixels).tolist()))))`;
  return JSON.parse(h5py(shared('data', 'so2', name), 'r', code));
}
