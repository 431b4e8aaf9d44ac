import type { ColumnCells } from '../../delivery/schema/column.ts';
import { foldName } from '../../delivery/schema/names.ts';
import type { Value } from '../../item/item.ts';
import { keyAt } from '../table/row-keys.ts';
import { withoutRows } from '../table/screen-load.ts';
import type { Load } from '../table/table-store.ts';
import type { TableReference, TableResource } from './resources.ts';
import { CLEARS, literal, quote, quoteTable } from './statements.ts';

const PARTITIONS_PER_JOB = 4000;

/** How much of a time in ISO 8601 names its partition. */
const NAME_LENGTHS: Readonly<Record<string, number>> = { YEAR: 4, MONTH: 7, DAY: 10, HOUR: 13 };

/** The name of a time's partition. Names sort as their times do. */
export function partitionAt({ timePartitioning }: TableResource, time: string): string {
  return time.slice(0, NAME_LENGTHS[timePartitioning?.type ?? 'DAY']);
}

/** Each row's partition, or null for a row without a time. It is empty unless the load fills a partitioning time. */
export function partitionsOf(table: TableResource, load: Load): (string | null)[] {
  const cells = partitionCells(table, load.columns) ?? [];
  return cells.map((cell) => (cell === null ? null : partitionAt(table, String(cell))));
}

/** Parts that each stay within the partitions that one job may change. They are the same each time. */
export function splitByPartitions(table: TableResource, load: Load): Load[] {
  const partitions = partitionsOf(table, load);
  const distinct = [...new Set(partitions)];
  if (distinct.length <= PARTITIONS_PER_JOB) return [load];

  const parts: Load[] = [];
  const earlierGroups = new Set<string>();
  for (let start = 0; start < distinct.length; start += PARTITIONS_PER_JOB) {
    const own = new Set(distinct.slice(start, start + PARTITIONS_PER_JOB));
    const part = withoutRows(load, new Set(partitions.flatMap((name, index) => (own.has(name) ? [] : index))));
    const groups = part.positions.map((_, index) => keyAt(part.mergeKey, index));
    // Only a group's first part clears it, or a later one would delete the rows of this very batch.
    const unmarked = (cell: Value, index: number) => (earlierGroups.has(groups[index] as string) ? null : cell);
    const columns = part.columns.map((one) =>
      one.column.name === CLEARS ? { ...one, cells: one.cells.map(unmarked) } : one,
    );
    parts.push({ ...part, columns });
    for (const group of groups) earlierGroups.add(group);
  }
  return parts;
}

/**
 * A condition on the partitions in which rows with these keys can be, if it saves reading or the table demands one.
 * Unless the key has the partitioning time, that is all of them.
 */
export function partitionFilter(
  table: TableResource,
  alias = '',
  key: readonly ColumnCells[] = [],
): string | undefined {
  const { timePartitioning, rangePartitioning, requirePartitionFilter } = table;
  const field = (timePartitioning ?? rangePartitioning)?.field;
  const column = alias + (field ? quote(field) : '_PARTITIONTIME');
  // Text without a zone compares with a DATE or a DATETIME, and is UTC beside a TIMESTAMP.
  const times = partitionCells(table, key)?.map((cell) => String(cell).replace('T', ' ').replace('Z', ''));
  if (times?.length) {
    times.sort();
    return `${column} BETWEEN ${literal(times[0] as string)} AND ${literal(times.at(-1) as string)}`;
  }
  const isRequired = requirePartitionFilter || timePartitioning?.requirePartitionFilter;
  return isRequired ? `(${column} IS NULL OR ${column} IS NOT NULL)` : undefined;
}

/** The partitions in which these keys can be, if that is not all of them. */
export function partitionRange(table: TableResource, key: readonly ColumnCells[]): string | undefined {
  return partitionCells(table, key) && partitionFilter(table, '', key);
}

/** What a query that may read the whole table names after FROM. */
export function allRowsOf(reference: TableReference, table: TableResource = {}): string {
  const filter = partitionFilter(table);
  return filter ? `(SELECT * FROM ${quoteTable(reference)} WHERE ${filter})` : quoteTable(reference);
}

function partitionCells({ timePartitioning }: TableResource, columns: readonly ColumnCells[]) {
  const field = timePartitioning?.field;
  return field ? columns.find(({ column }) => foldName(column.name) === foldName(field))?.cells : undefined;
}
