import type { Item } from '../item/item.ts';
import type { Mask } from '../log/secrets.ts';

export interface FieldCoverage {
  /** Items in which the field has a value. */
  filled: number;
  /** A page with an item in which it has none. */
  emptyAt?: string;
}

/** How often each field has a value. Nested fields go by dotted names. */
export interface Coverage {
  items: number;
  firstUrl?: string;
  readonly fields: Map<string, FieldCoverage>;
}

const MAX_FIELDS = 500;
const MAX_DEPTH = 3;

export function emptyCoverage(): Coverage {
  return { items: 0, fields: new Map() };
}

/** Counts the items of one page. */
export function measureCoverage(coverage: Coverage, items: readonly Item[], url: string): void {
  coverage.items += items.length;
  coverage.firstUrl ??= url;
  for (const item of items) countFields(coverage.fields, item, '', 1);
}

export function addCoverage(total: Coverage, page: Coverage, mask: Mask): void {
  if (page.firstUrl === undefined) return;
  for (const name of page.fields.keys()) {
    if (!total.fields.has(name) && total.fields.size < MAX_FIELDS) {
      total.fields.set(name, { filled: 0, emptyAt: total.firstUrl });
    }
  }
  for (const [name, field] of total.fields) {
    const filled = page.fields.get(name)?.filled ?? 0;
    field.filled += filled;
    if (filled < page.items) field.emptyAt ??= mask(page.firstUrl);
  }
  total.items += page.items;
  total.firstUrl ??= mask(page.firstUrl);
}

/** The share of items in which a field has a value. */
export function shareOf(coverage: Coverage, field: string): number {
  return coverage.items === 0 ? 0 : (coverage.fields.get(field)?.filled ?? 0) / coverage.items;
}

function countFields(fields: Map<string, FieldCoverage>, item: Item, prefix: string, depth: number): void {
  for (const key in item) {
    const name = depth === 1 ? key : prefix + key;
    let field = fields.get(name);
    if (field === undefined) {
      if (fields.size >= MAX_FIELDS) continue;
      field = { filled: 0 };
      fields.set(name, field);
    }
    const value = item[key];
    if (hasValue(value)) field.filled += 1;
    if (typeof value === 'object' && value?.constructor === Object && depth < MAX_DEPTH) {
      countFields(fields, value as Item, `${name}.`, depth + 1);
    }
  }
}

function hasValue(value: unknown): boolean {
  if (typeof value === 'number') return !Number.isNaN(value);
  if (typeof value === 'string') return value.trim() !== '';
  return Array.isArray(value) ? value.length > 0 : value !== null && value !== undefined;
}
