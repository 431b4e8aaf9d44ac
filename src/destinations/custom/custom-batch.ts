import type { Batch, Refusal, Written } from '../../delivery/destination.ts';
import { PackedChunk } from '../../delivery/packed-chunk.ts';
import { hasKey, keyFaultOf, keyOf } from '../../item/identity.ts';
import type { Row } from '../../item/item.ts';
import { fetchTimesOf, rowsOf } from '../table/batch-rows.ts';
import type { CustomBatch, CustomWriteMode } from './custom-destination.ts';

/** A batch as users' code sees it, and what has become of its rows. */
export function customBatchOf(batch: Batch, table: string): { custom: CustomBatch; written: Written } {
  // Each try unpacks its own rows, as the last one may have changed them.
  const chunks = batch.chunks.map((chunk) => (chunk instanceof PackedChunk ? new PackedChunk(chunk) : chunk));
  const all = rowsOf({ ...batch, chunks });
  const times = fetchTimesOf(batch, all.length);
  const key = batch.mode === 'upsert' ? batch.key : [];
  const { positions, refused } = key.length > 0 ? latestByKey(all, times, key) : everyRowOf(all);
  const rows = positions.map((position) => all[position] as Row);

  let unrefused: Set<Row> | undefined;
  const custom: CustomBatch = {
    id: batch.id,
    runId: batch.run.id,
    table,
    mode: batch.mode as CustomWriteMode,
    key,
    schema: batch.schema,
    rows,
    times: positions.map((position) => new Date(times[position] as number)),
    refuse(row, reason) {
      unrefused ??= new Set(rows);
      if (unrefused.delete(row)) refused.push({ row, reason: String(reason) });
      else if (!rows.includes(row)) throw new Error("refuse() takes one of the batch's own rows, and not a copy");
    },
  };
  return { custom, written: { refused, changes: [] } };
}

interface Screened {
  readonly positions: readonly number[];
  readonly refused: Refusal[];
}

function everyRowOf(rows: readonly Row[]): Screened {
  return { positions: [...rows.keys()], refused: [] };
}

/** Of rows with one key and one time, the last wins. */
function latestByKey(rows: readonly Row[], times: Float64Array, key: readonly string[]): Screened {
  const latest = new Map<string, number>();
  const refused: Refusal[] = [];
  for (const [position, row] of rows.entries()) {
    const missing = key.find((field) => !hasKey(row, [field]));
    const reason = missing === undefined ? keyFaultOf(row, key) : `the key field ${missing} has no value`;
    if (reason !== undefined) {
      refused.push({ row, reason });
      continue;
    }
    const text = keyOf(row, key);
    if ((times[position] as number) >= (times[latest.get(text) ?? position] as number)) latest.set(text, position);
  }
  return { positions: [...latest.values()], refused };
}
