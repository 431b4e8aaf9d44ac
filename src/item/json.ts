import type { Value } from './item.ts';

/**
 * JSON for any value. A bigint keeps its digits, a date is ISO 8601 text and bytes are base64.
 * JSON has no NaN or infinities, so they become the text "NaN", "Infinity" and "-Infinity".
 */
export function toJson(value: Value): string {
  if (isNativeJson(value)) return JSON.stringify(value);
  if (typeof value === 'bigint') return value.toString();
  if (typeof value !== 'object') return `"${value}"`;
  if (value instanceof Uint8Array) return `"${toBase64(value)}"`;
  if (Array.isArray(value)) return `[${value.map(toJson).join(',')}]`;
  const members = Object.entries(value as object).map(([name, member]) => `${JSON.stringify(name)}:${toJson(member)}`);
  return `{${members.join(',')}}`;
}

/** A value as the text of one cell: text as it is, nested values as JSON, null as nothing. */
export function toText(value: Value): string {
  if (value === null) return '';
  if (typeof value !== 'object') return String(value);
  if (value instanceof Date) return value.toISOString();
  return value instanceof Uint8Array ? toBase64(value) : toJson(value);
}

function toBase64(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString('base64');
}

function isNativeJson(value: Value): boolean {
  if (typeof value === 'number') return Number.isFinite(value);
  if (typeof value !== 'object' || value === null) return typeof value !== 'bigint';
  if (Array.isArray(value)) return value.every(isNativeJson);
  if (value instanceof Date) return true;
  if (value instanceof Uint8Array) return false;
  for (const name in value) {
    if (!isNativeJson(value[name] as Value)) return false;
  }
  return true;
}
