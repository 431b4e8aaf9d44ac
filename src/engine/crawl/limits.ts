import type { Step } from '../../pipeline/harvest.ts';
import type { Settings } from '../../settings/schema.ts';
import type { Tally } from '../stats/tally.ts';

const ADMITTED = 'closespider/admitted_items';

/** The `CLOSESPIDER_*` limits. Room is taken before work starts, so the counts of items and pages are exact. */
export class Limits {
  readonly #settings: Settings;
  readonly #tally: Tally;
  #admittedItems: number;

  constructor(settings: Settings, tally: Tally) {
    this.#settings = settings;
    this.#tally = tally;
    // A resumed run may have had no limit so far.
    this.#admittedItems = Math.max(tally.counters.get(ADMITTED), tally.counters.get('items/exported'));
  }

  /** The chain's step that drops the items past the limit. */
  readonly step: Step = (items, harvest) => {
    const limit = this.#settings.CLOSESPIDER_ITEMCOUNT;
    if (limit === 0) return items;
    const admitted = items.slice(0, Math.max(0, limit - this.#admittedItems));
    this.#admittedItems += admitted.length;
    harvest.counters.inc(ADMITTED, admitted.length);
    for (const item of items.slice(admitted.length)) {
      harvest.isWhole = false;
      harvest.drop(item, 'closespider_itemcount', 'the item limit was reached');
    }
    return admitted;
  };

  readonly isFull = (): boolean => isAt(this.#settings.CLOSESPIDER_ITEMCOUNT, this.#admittedItems);

  allowsAnother(active: number): boolean {
    const limit = this.#settings.CLOSESPIDER_PAGECOUNT;
    return limit === 0 || this.#pages + active < limit;
  }

  /** The name of a limit that has been reached. */
  reached(): string | undefined {
    const { CLOSESPIDER_PAGECOUNT, CLOSESPIDER_ERRORCOUNT, CLOSESPIDER_TIMEOUT } = this.#settings;
    const { counters, record } = this.#tally;
    if (this.isFull()) return 'closespider_itemcount';
    if (isAt(CLOSESPIDER_PAGECOUNT, this.#pages)) return 'closespider_pagecount';
    if (isAt(CLOSESPIDER_ERRORCOUNT, counters.get('requests/failed'))) return 'closespider_errorcount';
    return isAt(CLOSESPIDER_TIMEOUT, record.elapsedSecs) ? 'closespider_timeout' : undefined;
  }

  get #pages(): number {
    return this.#tally.counters.get('requests/ok') + this.#tally.counters.get('requests/failed');
  }
}

function isAt(limit: number, count: number): boolean {
  return limit > 0 && count >= limit;
}
