import type { Value } from '../../item/item.ts';
import type { Column } from './column.ts';

const DATE_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-]\d\d(?::?\d\d)?)?$/i;
const STORABLE_YEAR = /^(?!0000)\d{4}-/;
const MIDNIGHT = 'T00:00:00.000Z';

/** UTC text for a Date or for ISO 8601 text, if the column keeps all its decimals. */
export function timestampCell(value: Value, column: Column): string | undefined {
  const text = value instanceof Date ? isoText(value) : value;
  const match = typeof text === 'string' ? DATE_TIME.exec(text) : null;
  if (!match) return undefined;

  const [, day = '', time, decimals = '', zone] = match;
  const takesLocalTime = column.zoneless && column.madeBy !== 'crawlpipe';
  if ((!zone && !takesLocalTime) || !isRealDay(day)) return undefined;

  const fraction = decimals.replace(/0+$/, '');
  if (fraction.length > (column.scale ?? 6)) return undefined;

  const seconds = isoText(new Date(`${day}T${time}${offsetOf(zone)}`))?.slice(0, 19);
  return seconds && `${seconds}.${fraction.padEnd(fraction.length > 3 ? 6 : 3, '0')}Z`;
}

/** The day of `2024-09-01`, or of a Date at midnight UTC. */
export function dateCell(value: Value): string | undefined {
  if (typeof value === 'string') return isRealDay(value) ? value : undefined;
  const text = value instanceof Date ? isoText(value) : undefined;
  return text?.endsWith(MIDNIGHT) ? text.slice(0, 10) : undefined;
}

function isoText(date: Date): string | undefined {
  const text: string | null = date.toJSON();
  return text && STORABLE_YEAR.test(text) ? text : undefined;
}

// Date turns 30 February into 1 March, so the day has to come back as it went in.
function isRealDay(day: string): boolean {
  return isoText(new Date(day + MIDNIGHT)) === day + MIDNIGHT;
}

function offsetOf(zone: string | undefined): string {
  if (zone === undefined || zone.length === 1) return 'Z';
  return `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : '00'}`;
}
