import type { Row } from '../../item/item.ts';
import { type RowColumns, rowsIn, unpackAsStored } from '../../item/packed-rows.ts';
import type { Chunk } from '../destination.ts';

/** A chunk as the outbox holds it. Its rows are unpacked on first use, which may be in another thread. */
export class PackedChunk implements Chunk {
  readonly scrapedAt: Date;
  readonly count: number;
  readonly bytes: Uint8Array;
  #stored: Row[] | RowColumns | undefined;

  constructor({ scrapedAt, count, bytes }: Pick<PackedChunk, 'scrapedAt' | 'count' | 'bytes'>) {
    this.scrapedAt = scrapedAt;
    this.count = count;
    this.bytes = bytes;
  }

  get rows(): readonly Row[] {
    this.#stored = rowsIn(this.#stored ?? unpackAsStored(this.bytes));
    return this.#stored;
  }

  /** The rows by column, if they are stored so and nobody has asked for them as objects. */
  get columns(): RowColumns | undefined {
    this.#stored ??= unpackAsStored(this.bytes);
    return Array.isArray(this.#stored) ? undefined : this.#stored;
  }
}
