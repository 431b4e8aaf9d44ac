import type { Row } from '../../item/item.ts';
import { unpackRows } from '../../item/packed-rows.ts';
import type { Chunk } from '../destination.ts';

/** A chunk as the outbox holds it. Its rows are unpacked on first use, which may be in another thread. */
export class PackedChunk implements Chunk {
  readonly scrapedAt: Date;
  readonly count: number;
  readonly bytes: Uint8Array;
  #rows: readonly Row[] | undefined;

  constructor({ scrapedAt, count, bytes }: Pick<PackedChunk, 'scrapedAt' | 'count' | 'bytes'>) {
    this.scrapedAt = scrapedAt;
    this.count = count;
    this.bytes = bytes;
  }

  get rows(): readonly Row[] {
    this.#rows ??= unpackRows(this.bytes);
    return this.#rows;
  }
}
