import type { Row } from '../item/item.ts';
import type { Lane } from '../journal/outbox.ts';
import type { DeliveryCounts } from './delivery-counts.ts';
import type { Target } from './destination.ts';

/** One table of one destination, as delivery sees it. */
export interface Output extends Lane {
  readonly target: Target;
  readonly counts: DeliveryCounts;
  /** Whether its rows may leave now. */
  readonly isOpen: boolean;
  /** Rises each time that the table is written again after it was finished. */
  readonly round: number;
  /** Its rows may refer to those of the tables with a lower depth. */
  readonly depth: number;
  readonly keptGroups: readonly Row[];
  readonly notBeforeMs: number | undefined;
}
