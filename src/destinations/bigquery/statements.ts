import { EVERY_ROW } from '../table/key-filters.ts';
import type { TableReference } from './resources.ts';

// A column with an alias's name would hide it, so the aliases are ones that no item is likely to have.
export const TARGET = 'crawlpipe_target';
export const SOURCE = 'crawlpipe_source';

/** In the table that an upsert merges from: whether the row's group is to be cleared first. */
export const CLEARS = '_crawlpipe_clears';

/** In the same table: whether the target has several rows with the row's key, all of which a `MERGE` would update. */
export const REPEATS = '_crawlpipe_repeats';

/** In the table that a history is written from: the row's `VersionStep`. */
export const STEP = '_crawlpipe_step';

/** How a condition on the rows to delete must refer to their table. */
export const TARGET_ALIAS = `${TARGET}.`;

export interface Merge {
  readonly target: TableReference;
  readonly source: TableReference;
  readonly columns: readonly string[];
  readonly itemKey: readonly string[];
  readonly mergeKey: readonly string[];
  /** Whether the source has the column `REPEATS`. */
  readonly hasRepeats: boolean;
  /** The condition for the rows that a merge key may delete. */
  readonly ownRows: string;
  /** Conditions on the partitions in which the keys and the groups can be. */
  readonly keyPartitions: string | undefined;
  readonly groupPartitions: string | undefined;
  /** The column of `scraped_time`, if it is written. */
  readonly timeName: string | undefined;
}

export function quote(name: string): string {
  return `\`${name.replace(/[\\`]/g, '\\$&')}\``;
}

export function literal(text: string): string {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `'${text.replace(/['\\\p{Cc}]/gu, escaped)}'`;
}

/** Text without a zone compares with a DATETIME too, and is UTC beside a TIMESTAMP. */
export function timeLiteral(ms: number): string {
  return literal(new Date(ms).toISOString().replace('T', ' ').slice(0, -1));
}

export function quoteTable({ projectId, datasetId, tableId }: TableReference): string {
  return quote(`${projectId}.${datasetId}.${tableId}`);
}

/** The conditions that there are, as one. */
export function allOf(...conditions: readonly (string | undefined)[]): string {
  return conditions.filter((condition) => condition !== undefined).join(' AND ');
}

/** Counts the integers that a float might not hold exactly. */
export function countLargeIntegers(rows: string, column: string): string {
  const limit = 2 ** 53;
  return `SELECT COUNT(*) AS large FROM ${rows} WHERE ${quote(column)} > ${limit} OR ${quote(column)} < -${limit}`;
}

export function widenColumn(table: TableReference, column: string): string {
  return `ALTER TABLE ${quoteTable(table)} ALTER COLUMN ${quote(column)} SET DATA TYPE FLOAT64`;
}

export function mergeStatements(merge: Merge): string[] {
  const { target, source, columns, itemKey, mergeKey, ownRows, keyPartitions, groupPartitions, timeName } = merge;
  const write = itemKey.length > 0 ? upsert(merge) : insert(target, columns, source, columns);
  const matchesMarked = (mark: string, match: string) =>
    `EXISTS (SELECT 1 FROM ${quoteTable(source)} AS ${SOURCE} WHERE ${SOURCE}.${quote(mark)} AND ${match})`;
  const removals: string[] = [];
  if (mergeKey.length > 0) removals.push(allOf(ownRows, groupPartitions, matchesMarked(CLEARS, sameKey(mergeKey))));
  if (merge.hasRepeats) {
    const match = allOf(sameKey(itemKey), timeName && isNotNewer(timeName));
    removals.push(allOf(EVERY_ROW, keyPartitions, matchesMarked(REPEATS, match)));
  }
  return [...removals.map((where) => remove(target, where)), write];
}

/** Puts the source's rows in the place of a spider's own. `names` pairs each column of the target with its source. */
export function replaceStatement(
  target: TableReference,
  ownRows: string,
  source: TableReference,
  names: ReadonlyMap<string, string>,
): string {
  return transaction(remove(target, ownRows), insert(target, [...names.keys()], source, [...names.values()]));
}

/** Reads a source's columns under the target's names. */
export function selectAs(source: TableReference, names: ReadonlyMap<string, string>): string {
  const columns = [...names].map(([to, from]) => `${quote(from)} AS ${quote(to)}`);
  return `SELECT ${columns.join(', ')} FROM ${quoteTable(source)}`;
}

export function transaction(...statements: string[]): string {
  return ['BEGIN TRANSACTION', ...statements, 'COMMIT TRANSACTION'].join(';\n');
}

function upsert({ target, source, columns, itemKey, keyPartitions, timeName }: Merge): string {
  const names = columns.map(quote);
  return [
    `MERGE ${quoteTable(target)} AS ${TARGET} USING ${quoteTable(source)} AS ${SOURCE} ON ${allOf(sameKey(itemKey), keyPartitions)}`,
    `${allOf('WHEN MATCHED', timeName && isNotNewer(timeName))} THEN UPDATE SET ${names.map((name) => `${name} = ${SOURCE}.${name}`).join(', ')}`,
    `WHEN NOT MATCHED THEN INSERT (${names.join(', ')}) VALUES (${names.map((name) => `${SOURCE}.${name}`).join(', ')})`,
  ].join('\n');
}

export function insert(
  target: TableReference,
  to: readonly string[],
  source: TableReference,
  from: readonly string[],
): string {
  const list = (names: readonly string[]) => names.map(quote).join(', ');
  return `INSERT INTO ${quoteTable(target)} (${list(to)}) SELECT ${list(from)} FROM ${quoteTable(source)}`;
}

export function remove(target: TableReference, where: string): string {
  return `DELETE FROM ${quoteTable(target)} AS ${TARGET} WHERE ${where}`;
}

/** Outdated rows were left out before the load, but another writer may have brought newer ones since. */
export function isNotNewer(timeName: string): string {
  const time = quote(timeName);
  return `(${TARGET}.${time} IS NULL OR ${TARGET}.${time} <= ${SOURCE}.${time})`;
}

export function sameKey(key: readonly string[]): string {
  return key.map((name) => `${TARGET}.${quote(name)} = ${SOURCE}.${quote(name)}`).join(' AND ');
}
