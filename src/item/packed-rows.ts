/// <reference lib="es2024.string" />
import { deserialize, serialize } from 'node:v8';
import type { Row, Value } from './item.ts';
import { pack, unpack } from './pack.ts';
import type { RowColumns, Rows } from './rows.ts';

/** One field of all rows. Numbers and text are copied in bulk, which is where the speed comes from. */
type Column =
  | { readonly numbers: Uint8Array; readonly nulls: number[] }
  | { readonly text: Uint8Array; readonly lengths: Uint8Array }
  | { readonly values: Value[] };

type Packed =
  readonly Row[] | { readonly length: number; readonly names: readonly string[]; readonly columns: Column[] };

/** Fewer rows do not repay laying them out by column. */
const MIN_ROWS = 64;

const NULL_TEXT = -1;
const SAME_TEXT = -2;

/** Rows as bytes: by column if they are many and have the same fields, as large outputs do, and else row by row. */
export function packRows(rows: Rows): Buffer {
  const laidOut = Array.isArray(rows) ? (byColumn(rows) ?? rows) : rows;
  const packed = Array.isArray(laidOut) ? laidOut : { ...laidOut, columns: laidOut.columns.map(packColumn) };
  return pack(survivesPacking(packed) ? packed : serialize(packed));
}

/** MessagePack alters half a surrogate pair and a field named __proto__. V8's own format is slower, and keeps both. */
function survivesPacking(value: unknown): boolean {
  if (typeof value === 'string') return value.isWellFormed();
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return true;
  if (Array.isArray(value)) return value.every(survivesPacking);
  for (const name in value) {
    if (name === '__proto__' || !name.isWellFormed() || !survivesPacking((value as Row)[name])) return false;
  }
  return true;
}

/** The rows as they were stored. */
export function unpackRows(bytes: Uint8Array): Rows {
  const unpacked = unpack<Packed | Uint8Array>(bytes);
  const packed: Packed = unpacked instanceof Uint8Array ? deserialize(unpacked) : unpacked;
  return 'columns' in packed ? { ...packed, columns: packed.columns.map(unpackColumn) } : (packed as Row[]);
}

function byColumn(rows: readonly Row[]): RowColumns | undefined {
  if (rows.length < MIN_ROWS) return undefined;
  const names = Object.keys(rows[0] as Row);
  const columns = names.map(() => new Array<Value>(rows.length).fill(null));
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index];
    let place = 0;
    for (const name in row) {
      if (name !== names[place]) return undefined;
      (columns[place++] as Value[])[index] = row[name] as Value;
    }
    if (place < names.length) return undefined;
  }
  return { length: rows.length, names, columns };
}

function packColumn(values: Value[]): Column {
  const type = typeof values.find((value) => value !== null);
  if (type === 'number') return packNumbers(values) ?? { values };
  if (type === 'string') return packText(values) ?? { values };
  return { values };
}

function packNumbers(values: readonly Value[]): Column | undefined {
  const numbers = new Float64Array(values.length);
  const nulls: number[] = [];
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    if (typeof value === 'number') numbers[index] = value;
    else if (value === null) nulls.push(index);
    else return undefined;
  }
  return { numbers: new Uint8Array(numbers.buffer), nulls };
}

function packText(values: readonly Value[]): Column | undefined {
  const lengths = new Int32Array(values.length);
  const texts: string[] = [];
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    if (value === null) {
      lengths[index] = NULL_TEXT;
    } else if (typeof value !== 'string') {
      return undefined;
    } else if (index > 0 && value === values[index - 1]) {
      lengths[index] = SAME_TEXT;
    } else if (value.isWellFormed()) {
      lengths[index] = value.length;
      texts.push(value);
    } else {
      return undefined;
    }
  }
  return { text: Buffer.from(texts.join('')), lengths: new Uint8Array(lengths.buffer) };
}

function unpackColumn(column: Column): Value[] {
  if ('values' in column) return column.values;
  if ('text' in column) return unpackText(column.text, new Int32Array(aligned(column.lengths)));
  const numbers = new Float64Array(aligned(column.numbers));
  const values = new Array<Value>(numbers.length).fill(null);
  for (let index = 0; index < numbers.length; index++) values[index] = numbers[index] as number;
  for (const index of column.nulls) values[index] = null;
  return values;
}

function unpackText(bytes: Uint8Array, lengths: Int32Array): Value[] {
  const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
  const values = new Array<Value>(lengths.length).fill(null);
  let start = 0;
  for (let index = 0; index < lengths.length; index++) {
    const length = lengths[index] as number;
    if (length === SAME_TEXT) values[index] = values[index - 1] as Value;
    if (length < 0) continue;
    values[index] = text.slice(start, start + length);
    start += length;
  }
  return values;
}

function aligned(bytes: Uint8Array): ArrayBuffer {
  return new Uint8Array(bytes).buffer;
}
