import type { Row } from '../../item/item.ts';
import type { Memo } from '../destination.ts';
import type { RefusedPosition } from '../table/table-store.ts';

/** The rows that BigQuery has refused so far. They are noted so that a repeat of the batch names them again. */
export function refusedRows(memo: Memo): RefusedPosition[] {
  return (memo.read()?.refusedRows ?? []) as unknown as RefusedPosition[];
}

/** The part of a batch's note that adds `more` to them. */
export function withRefusedRows(memo: Memo, more: readonly RefusedPosition[]): Row {
  return { refusedRows: [...refusedRows(memo), ...more].map(({ position, reason }) => ({ position, reason })) };
}
