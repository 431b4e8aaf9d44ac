import type { Row, Value } from './item.ts';

/** Rows that all have the same fields, as one array a field. */
export interface RowColumns {
  readonly length: number;
  readonly names: readonly string[];
  readonly columns: readonly Value[][];
}

/** Making an object of each row is most of the cost of a bulk load, so rows stay in columns until someone needs them. */
export type Rows = Row[] | RowColumns;

/** A sequence of rows may offer the same rows as blocks of columns under this key, until it is first read. */
export const BY_COLUMN = Symbol('rows by column');

/** The rows as objects, or the first `count` of them. */
export function rowsIn(rows: Rows, count = rows.length): Row[] {
  if (Array.isArray(rows)) return count < rows.length ? rows.slice(0, count) : rows;
  if (count <= 0) return [];
  const build = rowBuilder(rows.names);
  const { columns } = rows;
  const objects = new Array<Row>(Math.min(count, rows.length));
  for (let row = 0; row < objects.length; row++) objects[row] = build(columns, row);
  return objects;
}

/** The rows by column, if they all have the same fields in the same order. */
export function byColumn(rows: readonly Row[]): RowColumns | undefined {
  const names = Object.keys(rows[0] ?? {});
  if (!rows.every((row) => hasFields(row, names))) return undefined;
  const columns = names.map(() => new Array<Value>(rows.length).fill(null));
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index];
    let place = 0;
    for (const name in row) (columns[place++] as Value[])[index] = row[name] as Value;
  }
  return { length: rows.length, names, columns };
}

export function filterColumns({ names, columns }: RowColumns, isKept: (index: number) => boolean): RowColumns {
  const kept = columns.map((values) => values.filter((_, index) => isKept(index)));
  return { length: kept[0]?.length ?? 0, names, columns: kept };
}

function hasFields(row: Row, names: readonly string[]): boolean {
  let place = 0;
  for (const name in row) {
    if (name !== names[place++]) return false;
  }
  return place === names.length;
}

export function offerByColumn(blocks: Iterable<RowColumns>): Generator<Row> {
  function* objects(): Generator<Row> {
    Reflect.deleteProperty(rows, BY_COLUMN);
    for (const block of blocks) yield* rowsIn(block);
  }
  const rows = Object.assign(objects(), { [BY_COLUMN]: blocks });
  return rows;
}

/** Whether the columns hold only values that need no copy. */
export function isFlat({ columns }: RowColumns): boolean {
  for (const values of columns) {
    for (let index = 0; index < values.length; index++) {
      const value = values[index];
      const type = typeof value;
      if (type !== 'number' && type !== 'string' && type !== 'boolean' && value !== null) return false;
    }
  }
  return true;
}

/** Compiles an object literal, which is several times faster than setting each field. Names go in as JSON text. */
function rowBuilder(names: readonly string[]): (columns: RowColumns['columns'], row: number) => Row {
  // In a literal, only the computed form of __proto__ makes a field.
  const keyOf = (name: string) => (name === '__proto__' ? '["__proto__"]' : JSON.stringify(name));
  const fields = names.map((name, position) => `${keyOf(name)}: columns[${position}][row]`);
  return new Function('columns', 'row', `return { ${fields.join(', ')} };`) as ReturnType<typeof rowBuilder>;
}
