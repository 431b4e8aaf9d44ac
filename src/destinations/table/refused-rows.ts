import { toLiteral } from '../../delivery/schema/cell-converter.ts';
import type { Column, ColumnCells } from '../../delivery/schema/column.ts';
import type { Fit } from '../../delivery/schema/fit-rows.ts';
import type { RowSet } from '../../delivery/schema/split-fields.ts';
import { blankKeyReason, isBlankKey, roundingFaultOf } from '../../item/identity.ts';
import { storedNameOf } from './lifetime-columns.ts';

interface FittedRows {
  readonly rows: RowSet;
  readonly fit: Fit;
  /** The columns that they fill, with those that crawlpipe adds. */
  readonly filled: readonly ColumnCells[];
  readonly existing: readonly Column[];
  readonly itemKey: readonly ColumnCells[];
}

interface KeyNames {
  readonly itemKey: readonly string[];
  readonly mergeKey: readonly string[];
}

interface KeyField {
  readonly title: string;
  /** As the rows have it. */
  readonly field: string;
}

/** The rows that a table cannot take, by index, with the reason. */
export function refusalsOf(
  { rows, fit, filled, existing, itemKey }: FittedRows,
  names: KeyNames,
  reserved: readonly string[],
): Map<number, string> {
  const keys = [
    ...names.mergeKey.map((field) => ({ title: `the merge key field ${field}`, field })),
    ...names.itemKey.map((field) => ({ title: `the key field ${field}`, field: storedNameOf(field, reserved) })),
  ];
  // These go first, as they make floats of a column, which would then refuse the exact keys beside them.
  const rounded = new Map(roundedKeys(rows, fit, keys));
  if (rounded.size > 0) return rounded;
  return new Map([
    ...emptyRequiredCells(rows, fit, filled, existing),
    ...unusableKeys(rows, fit, keys),
    ...blankKeys(rows, itemKey, names.itemKey),
    ...fit.refused,
  ]);
}

/** Columns of integers and of text take no such number, so there it is an unusable key. */
function* roundedKeys(rows: RowSet, fit: Fit, keys: readonly KeyField[]) {
  for (const { title, field } of keys) {
    const own = fit.byField.get(field);
    if (own === undefined || own.column.kind === 'integer' || own.column.kind === 'text') continue;
    for (const [index, cell] of own.cells.entries()) {
      if (typeof cell === 'object' || !(Math.abs(Number(cell)) > Number.MAX_SAFE_INTEGER)) continue;
      const fault = roundingFaultOf(rows.at(index)?.[field]);
      if (fault !== undefined) yield [index, `${title} ${fault}`] as const;
    }
  }
}

function* unusableKeys(rows: RowSet, fit: Fit, keys: readonly KeyField[]) {
  for (const { title, field } of keys) {
    const own = fit.byField.get(field);
    const isNested = own && (own.column.repeated || own.column.kind === 'json' || own.column.kind === 'record');
    for (const index of nullPlaces(isNested ? undefined : own, rows.length)) {
      const value = rows.at(index)?.[field] ?? null;
      const cause = own && !isNested ? ` (its column is ${own.column.kind})` : '';
      const unfit = roundingFaultOf(value) ?? `cannot be stored as a key: ${toLiteral(value).slice(0, 80)}${cause}`;
      const fault = value === null ? 'has no value' : unfit;
      yield [index, `${title} ${fault}`] as const;
    }
  }
}

function* blankKeys(rows: RowSet, key: readonly ColumnCells[], fields: readonly string[]) {
  const [first] = key;
  if (first?.column.kind !== 'text' || key.length < fields.length) return;
  for (let index = 0; index < rows.length; index++) {
    const cell = first.cells[index];
    if (typeof cell !== 'string' || cell.trim() !== '') continue;
    if (isBlankKey(key.map(({ cells }) => cells[index]))) yield [index, blankKeyReason(fields)] as const;
  }
}

function* emptyRequiredCells(rows: RowSet, fit: Fit, filled: readonly ColumnCells[], existing: readonly Column[]) {
  for (const { name, required, hasDefault, nativeType, kind } of existing) {
    if (!required || hasDefault) continue;
    const own = filled.find(({ column }) => column.name === name);
    const field = [...fit.byField].find(([, { column }]) => column.name === name)?.[0];
    for (const index of nullPlaces(own, rows.length)) {
      const value = field === undefined ? null : (rows.at(index)?.[field] ?? null);
      const fault = value === null ? 'has no value' : `cannot hold ${toLiteral(value).slice(0, 80)}`;
      yield [index, `the required column ${name} (${nativeType ?? kind}) ${fault}`] as const;
    }
  }
}

function nullPlaces(filled: ColumnCells | undefined, count: number): number[] {
  const places: number[] = [];
  if (filled && !filled.cells.includes(null)) return places;
  for (let index = 0; index < count; index++) {
    if (!filled || filled.cells[index] === null) places.push(index);
  }
  return places;
}
