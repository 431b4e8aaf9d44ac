import type { Contents } from '../../delivery/destination.ts';
import type { Column, ColumnCells } from '../../delivery/schema/column.ts';
import { EVERY_ROW, isLargeObject, keyFilters, type Spelling } from './key-filters.ts';
import { columnNamed } from './lifetime-columns.ts';
import { metadataColumns } from './metadata-columns.ts';
import { type KeyId, keyIdOf, looseIdOf, mayCompareLoosely, millisecondsOf, timeOf } from './stored-values.ts';

export type StoredRows = readonly (readonly unknown[])[];

/** An existing table, and how its engine is spoken to. */
export interface ReadableTable extends Spelling {
  /** Quoted. */
  readonly name: string;
  readonly columns: readonly Column[];
  /** Writes tell keys apart by their exact text, whatever a column's collation. */
  readonly matchesExactly?: boolean;
  select(sql: string): Promise<StoredRows>;
  /** Gives a large result in parts. Default: `select`. */
  scan?(sql: string, visit: (rows: StoredRows) => void): Promise<void>;
}

/** The stored rows that have one key. Without any time, `newestMs` is minus infinity. */
export interface Match {
  rows: number;
  newestMs: number;
}

export interface LookUp {
  /** Conditions that the rows must meet. */
  readonly where?: readonly string[];
  /** Whether a key may have many rows, which the database should then count. */
  readonly isGroup?: boolean;
  /** Whether many small queries cost less than one that reads the whole table. */
  readonly isIndexed?: boolean;
  /** A column with one more time that counts for `newestMs`. */
  readonly alsoTime?: Column;
}

export interface KeyScan extends Pick<LookUp, 'where' | 'isGroup'> {
  /** Whether each key is followed by the time of its row, or of its group's newest row. */
  readonly hasTime: boolean;
}

/** What writes need to know about the rows of a table, in SQL that every engine takes. */
export class TableReader {
  /** The column that holds `scraped_time`, if there is one. */
  readonly time: Column | undefined;
  readonly columns: readonly Column[];
  readonly #table: ReadableTable;

  constructor(table: ReadableTable) {
    const [time] = metadataColumns(table.columns, 'scraped_time');
    this.time = time && (time.kind === 'timestamp' || isText(time)) ? time : undefined;
    this.columns = table.columns;
    this.#table = table;
  }

  /** The condition for a spider's own rows. Rows from before the name column moved have the name in its old place. */
  ownRows(spiderName: string, alias = ''): string {
    const { columns, quote, literal } = this.#table;
    return metadataColumns(columns, 'scraper')
      .filter(isText)
      .map(({ name }) => alias + quote(name))
      .reduceRight((rest, name) => `(${name} = ${literal(spiderName)} OR (${name} IS NULL AND ${rest}))`, '1 = 1');
  }

  /** The condition for the rows that have no time in the column of their end, if the table has that. */
  isCurrent(endName: string | undefined, alias = ''): string {
    const end = columnNamed(this.columns, endName);
    return end ? `${alias}${this.#table.quote(end.name)} IS NULL` : EVERY_ROW;
  }

  async contents(where = '1 = 1'): Promise<Contents> {
    const { name, quote, select } = this.#table;
    const latest = this.time ? `, MAX(${quote(this.time.name)})` : '';
    const [[rows, newest] = []] = await select(`SELECT COUNT(*)${latest} FROM ${name} WHERE ${where}`);
    const newestAt = timeOf(newest);
    return { rows: Number(rows), ...(newestAt && { newestAt }) };
  }

  /** A match for each row of `key`. */
  async lookUp(key: readonly ColumnCells[], { where = [], isGroup, isIndexed, alsoTime }: LookUp): Promise<Match[]> {
    const isCounted = isGroup && !this.#stored(key).some(({ column }) => isLargeObject(column));
    const times = [this.time, alsoTime].flatMap((column) => (column ? this.#table.quote(column.name) : []));
    const selected = isCounted ? ['COUNT(*)', ...times.map((time) => `MAX(${time})`)] : ['1', ...times];
    const found = await this.#byKey(key, selected, { where, isGroup: isCounted, isIndexed });
    return found.map((rows) => {
      const match = { rows: 0, newestMs: -Infinity };
      for (const [count, ...stored] of rows) {
        match.rows += Number(count);
        match.newestMs = Math.max(match.newestMs, ...stored.map(millisecondsOf));
      }
      return match;
    });
  }

  /** For each row of `key`, whether several stored rows have it. */
  async areRepeated(key: readonly ColumnCells[], where: readonly string[]): Promise<boolean[]> {
    const found = await this.#byKey(key, [], { where, isGroup: true }, ' HAVING COUNT(*) > 1');
    return found.map((rows) => rows.length > 0);
  }

  /** For each row of `key`, some columns of the stored rows that have it. */
  withKeys(key: readonly ColumnCells[], columns: readonly Column[], where: readonly string[]): Promise<StoredRows[]> {
    return this.#byKey(key, this.#quoted(columns), { where, isIndexed: true });
  }

  /** Some columns of the rows with these keys, and perhaps of others. */
  async *near(key: readonly ColumnCells[], columns: readonly Column[], where: readonly string[]) {
    for (const filter of this.#filters(key, true)) {
      yield await this.#table.select(this.#query(this.#quoted(columns), [filter, ...where]));
    }
  }

  /** The keys of all rows that meet the conditions, in parts where the engine can give them so. */
  async keys(key: readonly Column[], { where = [], isGroup, hasTime }: KeyScan, visit: (rows: StoredRows) => void) {
    const { scan, select } = this.#table;
    const names = this.#quoted(key);
    const times = this.#quoted(hasTime && this.time ? [this.time] : []);
    const sql =
      isGroup && !key.some(isLargeObject)
        ? `${this.#query([...names, ...times.map((time) => `MAX(${time})`)], where)} GROUP BY ${names.join(', ')}`
        : this.#query([...names, ...times], where);
    return scan ? scan(sql, visit) : visit(await select(sql));
  }

  async #byKey(
    key: readonly ColumnCells[],
    selected: readonly string[],
    { where = [], isGroup, isIndexed }: LookUp,
    having = '',
  ) {
    const columns = this.#stored(key).map(({ column }) => column);
    const ids = key[0]?.cells.map((_, index) => keyIdOf(columns, (place) => key[place]?.cells[index])) ?? [];
    const found = new Map<KeyId, unknown[][]>(ids.map((id) => [id, []]));
    const names = this.#quoted(columns);
    const isLoose = !this.#table.matchesExactly && columns.some(mayCompareLoosely);
    const alike = isLoose ? indexesByLooseId(ids) : undefined;
    for (const filter of this.#filters(key, isIndexed)) {
      const sql = this.#query([...names, ...selected], [filter, ...where]);
      for (const row of await this.#table.select(isGroup ? `${sql} GROUP BY ${names.join(', ')}${having}` : sql)) {
        const id = keyIdOf(columns, (place) => row[place]);
        found.get(id)?.push(row.slice(columns.length));
        for (const [other, index] of alike?.get(looseIdOf(id)) ?? []) {
          const cells = key.map((part) => part.cells[index]);
          if (other !== id && (await this.#takesAsEqual(columns, row, cells)))
            found.get(other)?.push(row.slice(columns.length));
        }
      }
    }
    return ids.map((id) => found.get(id) as StoredRows);
  }

  /** Only the database knows its collation. The row that has the stored key meets both tests if they are the same to it. */
  async #takesAsEqual(columns: readonly Column[], stored: readonly unknown[], given: readonly unknown[]) {
    const { quote, literal, select } = this.#table;
    const tests = columns.flatMap((column, place) => {
      const texts = [stored[place], given[place]].map((value) => String(keyIdOf([column], () => value)));
      return texts[0] === texts[1] ? [] : texts.map((text) => `${quote(column.name)} = ${literal(text)}`);
    });
    const [[count] = []] = await select(this.#query(['COUNT(*)'], tests));
    return Number(count) > 0;
  }

  /** A key's cells under the columns as the table has them, without those that it lacks. */
  #stored(key: readonly ColumnCells[]): ColumnCells[] {
    return key.flatMap((part) => {
      const column = this.columns.find(({ name }) => name === part.column.name);
      return column ? { column, cells: part.cells } : [];
    });
  }

  #filters(key: readonly ColumnCells[], isIndexed = false): string[] {
    const stored = this.#stored(key);
    if (stored.length < key.length || !key[0]?.cells.length) return [];
    const filters = keyFilters(isIndexed ? stored : stored.slice(0, 1), this.#table);
    return filters.length > 1 && !isIndexed ? [EVERY_ROW] : filters;
  }

  #query(selected: readonly string[], where: readonly string[]): string {
    return `SELECT ${selected.join(', ')} FROM ${this.#table.name} WHERE ${where.join(' AND ')}`;
  }

  #quoted(columns: readonly Column[]): string[] {
    return columns.map(({ name }) => this.#table.quote(name));
  }
}

/** Under each loose id, the exact ones that have it, each with an index at which it stands. */
function indexesByLooseId(ids: readonly KeyId[]): Map<string, Map<KeyId, number>> {
  const alike = new Map<string, Map<KeyId, number>>();
  for (const [index, id] of ids.entries()) {
    const loose = looseIdOf(id);
    alike.set(loose, (alike.get(loose) ?? new Map()).set(id, index));
  }
  return alike;
}

function isText(column: Column): boolean {
  return (column.kind === 'text' || column.untyped === true) && !column.repeated && !isLargeObject(column);
}
