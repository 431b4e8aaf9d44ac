import { parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../../errors.ts';
import { SILENT } from '../../log/logger.ts';
import { PackedChunk } from '../delivery/packed-chunk.ts';
import { DestinationError, type Memo } from '../destination.ts';
import { createSqlDestination } from './sql-destination.ts';
import { loadKysely } from './sql-session.ts';
import type { WriterAnswer, WriterOrder, WriterSetup } from './threaded-writes.ts';

/** The batch ledger in the database does a memo's work. */
const NO_MEMO: Memo = {
  read: () => undefined,
  save() {
    throw new Error('A SQL destination keeps no memo.');
  },
};

const { url, ...context }: WriterSetup = workerData;
const destination = await createSqlDestination({ ...context, logger: SILENT }, url);

loadKysely();

async function answerTo(order: NonNullable<WriterOrder>): Promise<WriterAnswer> {
  const chunks = order.chunks.map((chunk) => new PackedChunk(chunk));
  try {
    return { written: await destination.write({ ...order, chunks, memo: NO_MEMO }) };
  } catch (error) {
    return { message: messageOf(error), transient: error instanceof DestinationError && error.transient };
  }
}

parentPort?.on('message', async (order: WriterOrder) => {
  if (order !== null) return parentPort?.postMessage(await answerTo(order));
  await destination.close();
  parentPort?.close();
});
