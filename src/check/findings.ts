import type { Item, Value } from '../item/item.ts';
import { toText } from '../item/json.ts';

/** What a spider makes of its recordings. It is JSON, and has no secrets. */
export interface Findings {
  /** The exported items, by the URL of their page. */
  readonly pages: Readonly<Record<string, readonly Item[]>>;
  /** Failed requests and rejected items, one line each. */
  readonly failures: readonly string[];
}

export function itemCountOf({ pages }: Findings): number {
  return Object.values(pages).reduce((count, items) => count + items.length, 0);
}

/** An item as it reads back from JSON, without the fields that are ignored, which may have dotted names. */
export function comparable(item: Item, ignored: readonly string[]): Item {
  return plain(item as Value, '', ignored) as Item;
}

function plain(value: Value, path: string, ignored: readonly string[]): unknown {
  if (Array.isArray(value)) return value.map((element) => plain(element, path, ignored));
  if (typeof value === 'bigint') return `${value}n`;
  // Adding zero turns -0 into 0, as JSON does.
  if (typeof value === 'number' && Number.isFinite(value)) return value + 0;
  if (value === null || typeof value === 'boolean') return value;
  if (typeof value !== 'object' || value instanceof Date || value instanceof Uint8Array) return toText(value);
  const kept = Object.entries(value).filter(([field]) => !ignored.includes(path + field));
  return Object.fromEntries(kept.map(([field, member]) => [field, plain(member, `${path}${field}.`, ignored)]));
}
