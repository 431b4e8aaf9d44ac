import { hash } from 'node:crypto';
import type { Item, Row, Value } from './item.ts';
import { toJson } from './json.ts';

/** The values of an item's key fields, as a JSON array. */
export function keyOf(item: Item, fields: readonly string[]): string {
  const missing = fields.find((field) => item[field] === undefined || item[field] === null);
  if (missing !== undefined) throw new Error(`the key field ${missing} has no value`);
  return toJson(fields.map((field) => item[field] as Value));
}

/** A short digest of plain data, whatever the order of its fields. */
export function digestOf(value: Value): string {
  return hash('sha256', toJson(sorted(value)), 'base64url').slice(0, 22);
}

function sorted(value: Value): Value {
  if (typeof value !== 'object' || value === null || value instanceof Date || value instanceof Uint8Array) return value;
  if (Array.isArray(value)) return value.map(sorted);
  const fields = Object.keys(value).sort();
  return Object.fromEntries(fields.map((field) => [field, sorted(value[field] ?? null)])) as Row;
}
