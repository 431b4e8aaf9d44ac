// Binds are matched by position, so each statement names each of them once, in order.
import type { Column } from '../../schema/column.ts';
import { bound } from './oracle-binds.ts';
import { quote } from './oracle-types.ts';

export function names(columns: readonly Column[]): string {
  return columns.map(({ name }) => quote(name)).join(', ');
}

/** Oracle has no = for LOBs. A key is one where its column was made before it became a key. */
function matches({ name, nativeType = '' }: Column, given: string): string {
  const stored = `t.${quote(name)}`;
  if (!nativeType.endsWith('LOB')) return `${stored} = ${given}`;
  return `DBMS_LOB.COMPARE(${stored}, TO_${nativeType}(${given})) = 0`;
}

export function insertStatement(table: string, columns: readonly Column[]): string {
  return `INSERT INTO ${quote(table)} (${names(columns)}) VALUES (${columns.map(bound).join(', ')})`;
}

export function mergeStatement(table: string, columns: readonly Column[], key: readonly Column[]): string {
  const source = columns.map((column, index) => `${bound(column, index)} c${index}`);
  const given = (column: Column) => `s.c${columns.findIndex(({ name }) => name === column.name)}`;
  const others = columns.filter((column) => !key.some(({ name }) => name === column.name));
  const updates = others.map((column) => `t.${quote(column.name)} = ${given(column)}`);
  return [
    `MERGE INTO ${quote(table)} t USING (SELECT ${source.join(', ')} FROM dual) s`,
    `ON (${key.map((column) => matches(column, given(column))).join(' AND ')})`,
    ...(updates.length > 0 ? [`WHEN MATCHED THEN UPDATE SET ${updates.join(', ')}`] : []),
    `WHEN NOT MATCHED THEN INSERT (${names(columns)}) VALUES (${columns.map(given).join(', ')})`,
  ].join(' ');
}

export function deleteStatement(table: string, columns: readonly Column[]): string {
  const tests = columns.map((column, index) => matches(column, bound(column, index)));
  return `DELETE FROM ${quote(table)} t WHERE ${tests.join(' AND ')}`;
}
