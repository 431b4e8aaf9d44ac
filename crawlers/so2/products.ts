import { type Hdf5Columns, type Hdf5File, type Hdf5Value, tai93ToUtc } from 'crawlpipe';

const OMI = 'HDFEOS/SWATHS/OMI Total Column Amount SO2';

/** Each instrument's columns. To read another product, add its entry. */
const PRODUCTS: Record<string, Hdf5Columns> = {
  OMPS: {
    lat: 'GEOLOCATION_DATA/Latitude',
    long: 'GEOLOCATION_DATA/Longitude',
    sat_lat: 'GEOLOCATION_DATA/SpacecraftLatitude',
    sat_long: 'GEOLOCATION_DATA/SpacecraftLongitude',
    sat_alt: 'GEOLOCATION_DATA/SpacecraftAltitude',
    time: { dataset: 'GEOLOCATION_DATA/TimeUTC', convert: utcText },
    sza: 'GEOLOCATION_DATA/SolarZenithAngle',
    pbl: 'SCIENCE_DATA/ColumnAmountSO2_PBL',
    anom: 'SCIENCE_DATA/Flag_SAA',
    volc: 'SCIENCE_DATA/Flag_SO2',
  },
  OMI: {
    lat: `${OMI}/Geolocation Fields/Latitude`,
    long: `${OMI}/Geolocation Fields/Longitude`,
    sat_lat: `${OMI}/Geolocation Fields/SpacecraftLatitude`,
    sat_long: `${OMI}/Geolocation Fields/SpacecraftLongitude`,
    sat_alt: `${OMI}/Geolocation Fields/SpacecraftAltitude`,
    time: { dataset: `${OMI}/Geolocation Fields/Time`, convert: tai93ToUtc },
    sza: `${OMI}/Geolocation Fields/SolarZenithAngle`,
    pbl: `${OMI}/Data Fields/ColumnAmountSO2_PBL`,
    anom: `${OMI}/Data Fields/Flag_SAA`,
    volc: { value: null },
  },
};

/** The columns of the first product whose datasets are all in the file. */
export function productColumns(file: Hdf5File): Hdf5Columns {
  const mismatches: string[] = [];
  for (const [instrument, columns] of Object.entries(PRODUCTS)) {
    const missing = datasetsOf(columns).find((dataset) => !file.has(dataset));
    if (missing === undefined) return { instrument: { value: instrument }, pixel: { index: 1, from: 1 }, ...columns };
    mismatches.push(`for ${instrument} it lacks ${missing}`);
  }
  throw new Error(`it is not a known SO2 product: ${mismatches.join('; ')}. Products are in crawlers/so2/products.ts.`);
}

function datasetsOf(columns: Hdf5Columns): string[] {
  return Object.values(columns).flatMap((column) => {
    if (typeof column === 'string') return [column];
    return 'dataset' in column ? [column.dataset] : [];
  });
}

/** Text that is blank or all zeros is no time. A leap second becomes what `tai93ToUtc` makes of it. */
function utcText(stored: Hdf5Value): string | null {
  const text = String(stored).trim();
  return /[1-9]/.test(text) ? text.replace(/:60(\.\d+)?Z$/, ':59.999999Z') : null;
}
