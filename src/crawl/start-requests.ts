import { randomInt } from 'node:crypto';
import { fingerprintOf } from '../journal/fingerprint.ts';
import type { Journal } from '../journal/journal.ts';
import { countOf } from '../log/printable.ts';
import type { Tables } from '../project/tables.ts';
import type { RequestData } from '../spider/request-data.ts';
import type { RunRecord } from '../stats/run-record.ts';
import type { Store } from '../store.ts';
import type { TakesRepeats } from './repeats.ts';
import type { RequestFilter } from './request-filter.ts';

/** The most requests that one pass of `start()` has given. Several passes with changes queue more than any of them gives. */
const LONGEST_PASS = 'longest pass';

/** How many equal requests of earlier passes of `start()` this pass has yet to give. */
type Awaited = [pass: number, copies: number];

export interface StartRequestsParts {
  readonly journal: Journal;
  readonly filter: RequestFilter;
  readonly tables: Tables;
  readonly takesRepeats: TakesRepeats;
  readonly record: RunRecord;
}

/** Queues the requests of `start()`. A resumed `start()` begins again, and each that it gave before is skipped once. */
export class StartRequests {
  readonly #parts: StartRequestsParts;
  readonly #awaited: Store<Awaited>;
  readonly #pass = randomInt(2 ** 47);
  readonly #earlier: number;
  readonly #longestEarlierPass: number;
  #given = 0;

  constructor(parts: StartRequestsParts) {
    this.#parts = parts;
    this.#awaited = parts.journal.runStore('start requests');
    this.#earlier = parts.record.requests.start;
    const progress = parts.journal.runStore<number>('start');
    this.#longestEarlierPass = progress.get(LONGEST_PASS) ?? this.#earlier;
    let saved = this.#longestEarlierPass;
    parts.journal.beforeEachCommit(() => {
      if (this.#given > saved) progress.set(LONGEST_PASS, this.#given);
      saved = Math.max(saved, this.#given);
    });
  }

  /**
   * For a `start()` that was resumed from its beginning and has ended: why a table may hold rows twice. A few requests
   * may have left its source in the meantime, but a time or a token in the URLs changes most of them.
   */
  get fault(): string | undefined {
    const { record, tables, takesRepeats } = this.#parts;
    const repeated = this.#given - (record.requests.start - this.#earlier);
    const changed = this.#earlier - repeated;
    if (changed <= 0 || changed < repeated || this.#given < this.#longestEarlierPass) return undefined;
    if (tables.expected.every(takesRepeats)) return undefined;
    return (
      `After the resume, start() yielded ${countOf(changed, 'request')} differently from the first time, so their rows may be stored twice. ` +
      'Either upsert the items by a key and write no feed, or leave values that change, such as the time, out of the URL and the body.'
    );
  }

  add(request: RequestData): void {
    this.#given += 1;
    // The filter knows every other request by its fingerprint.
    if (!request.dontFilter || !this.#isRepeat(request)) this.#parts.filter.addStart(request);
  }

  #isRepeat(request: RequestData): boolean {
    if (this.#earlier === 0) return false;
    const fingerprint = fingerprintOf(request);
    const [pass, left = 0] = this.#awaited.get(fingerprint) ?? [];
    const copies = pass === this.#pass ? left : this.#copiesOf(fingerprint);
    this.#awaited.set(fingerprint, [this.#pass, Math.max(0, copies - 1)]);
    return copies > 0;
  }

  #copiesOf(fingerprint: string): number {
    const traces = this.#parts.journal.frontier.tracesOf(fingerprint);
    return traces.filter(
      ({ request }) => request.dontFilter && !request.depth && fingerprintOf(request) === fingerprint,
    ).length;
  }
}
