const EPOCH_MS = Date.UTC(1993, 0, 1);

/** The months since 1993 that began after a leap second, from the IERS's Bulletin C. */
const MONTHS_AFTER_LEAPS = [
  '1993-07',
  '1994-07',
  '1996-01',
  '1997-07',
  '1999-01',
  '2006-01',
  '2009-01',
  '2012-07',
  '2015-07',
  '2017-01',
];

/** The TAI93 time at which each leap second began. */
const LEAPS = MONTHS_AFTER_LEAPS.map((month, earlier) => (Date.parse(month) - EPOCH_MS) / 1000 + earlier);

/**
 * ISO 8601 text in UTC, to the microsecond, for the time scale of NASA's Earth-observing missions: seconds since 1993,
 * leap seconds included. Databases have no 23:59:60, so a time inside a leap second gives 23:59:59.999999.
 */
export function tai93ToUtc(seconds: number): string {
  const microseconds = Math.round((seconds - Math.floor(seconds)) * 1e6);
  const whole = Math.floor(seconds) + Math.floor(microseconds / 1e6);
  const leapCount = LEAPS.filter((leap) => leap <= whole).length;
  const fraction = LEAPS.includes(whole) ? 999_999 : microseconds % 1e6;
  const utc = new Date(EPOCH_MS + (whole - leapCount) * 1000).toISOString();
  return `${utc.slice(0, -4)}${String(fraction).padStart(6, '0')}Z`;
}
