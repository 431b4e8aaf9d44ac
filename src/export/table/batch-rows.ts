import type { Row } from '../../item/item.ts';
import type { Batch } from '../destination.ts';

/** A batch's rows by position. A plain loop, as `flatMap` is many times slower. */
export function rowsOf(batch: Batch): Row[] {
  const rows: Row[] = [];
  for (const chunk of batch.chunks) {
    for (const row of chunk.rows) rows.push(row);
  }
  return rows;
}
