// An item that has left its page may have moved to another one, which the run has failed to see.

import type { Journal } from '../journal/journal.ts';
import { DAY_MS } from '../time.ts';
import type { Gaps } from './removals.ts';
import { isKnownPage } from './ways.ts';

/** A large crawl has some gap in every run, and must still remove items. */
const PATIENCE_MS = 3 * DAY_MS;

/** For each list of items, since when each of those that may have moved has been missing. */
const MISSING_SINCE = 'missing since';

/** What the gaps can hide. A page with several items may have only one for each table, which is then its own. */
type Room = 'any' | 'several items' | 'none';

interface Sought {
  readonly timeMs: number;
  /** Whether some page has given the list more than one item. */
  hasSeveralOnPage(): boolean;
}

export class MovedItems {
  readonly #journal: Journal;
  readonly #gaps: Gaps;
  #room: Room | undefined;

  constructor(journal: Journal, gaps: Gaps) {
    this.#journal = journal;
    this.#gaps = gaps;
  }

  get areAwaited(): boolean {
    return [...this.#journal.jobStore(MISSING_SINCE).entries()].length > 0;
  }

  /** `ids` are all items of a list that have left their pages. Gives those that may be on a page which is a gap. */
  among(list: string, ids: readonly string[], { timeMs, hasSeveralOnPage }: Sought): Set<string> {
    const store = this.#journal.jobStore<Map<string, number>>(MISSING_SINCE);
    if (ids.length > 0 && this.#gaps.count > 0) this.#room ??= this.#roomInGaps();
    const mayHide = this.#room === 'any' || (this.#room === 'several items' && ids.length > 0 && hasSeveralOnPage());
    const before = store.get(list);
    const since = new Map(mayHide ? ids.map((id) => [id, before?.get(id) ?? timeMs]) : []);
    const awaited = [...since].filter(([, time]) => timeMs - time < PATIENCE_MS);
    if (since.size > 0) store.set(list, since);
    else store.delete(list);
    return new Set(awaited.map(([id]) => id));
  }

  /** A known page is taken to be like the other pages of its callback. */
  #roomInGaps(): Room {
    const { connection, frontier } = this.#journal;
    const parents = connection.all<{ parent: number }>('SELECT DISTINCT parent FROM requests');
    const linking = new Set(parents.map(({ parent }) => parent));
    const mostItems = new Map<string, number>();
    const unseen = new Set<string>();
    for (const trace of frontier.scan({ onlyRedirected: false })) {
      const { callback = 'parse' } = trace.request;
      const items = linking.has(trace.id) ? Infinity : (trace.result.items ?? 0);
      if (items > (mostItems.get(callback) ?? 0)) mostItems.set(callback, items);
      // What the spider may not fetch is never among its items.
      if (trace.state === 'skipped' || !this.#gaps.includes(trace)) continue;
      if (!isKnownPage(this.#journal, trace.request)) return 'any';
      unseen.add(callback);
    }
    const most = Math.max(0, ...[...unseen].map((callback) => mostItems.get(callback) ?? Infinity));
    if (most === Infinity) return 'any';
    return most > 1 ? 'several items' : 'none';
  }
}
