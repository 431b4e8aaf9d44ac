import type { Row } from '../../item/item.ts';
import type { Batch, Finish } from '../destination.ts';

/** Where a feed's bytes go. */
export interface Sink {
  write(batch: Batch, rows: readonly Row[]): Promise<void>;
  finish(finish: Finish): Promise<void>;
  close(): Promise<void>;
}
