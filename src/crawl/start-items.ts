import { randomInt } from 'node:crypto';
import { inspect } from 'node:util';
import { digestOf } from '../item/identity.ts';
import type { Row } from '../item/item.ts';
import { Snapshotter, UnfitValue } from '../item/snapshot.ts';
import type { Entry } from '../journal/frontier.ts';
import type { Journal } from '../journal/journal.ts';
import { countOf } from '../log/printable.ts';
import type { Tables } from '../project/tables.ts';
import type { RequestData } from '../spider/request-data.ts';
import type { RunRecord } from '../stats/run-record.ts';
import type { Store } from '../store.ts';
import type { Yield } from './attempt/outcome.ts';
import type { TakesRepeats } from './repeats.ts';
import type { Scheduler } from './scheduler.ts';

/** Stands in the frontier for the callback of a batch of items from `start()`. */
export const START_ITEMS = '(start)';

/** What stages and events are told in place of a page's URL. */
const ORIGIN = 'start:///';

const BATCH_ITEMS = 1000;
const BATCH_BYTES = 1024 * 1024;

/** How many batches `start()` may be ahead of the stages. */
const LEAD = 32;

type Unfit = Yield['unfit'][number];
type Batch = { items: Row[]; unfit: Unfit[] };

/** How many equal items are stored, and how many of them the latest pass of `start()` has given. */
type Copies = [stored: number, pass: number, given: number];

interface Progress {
  batches: number;
  /** The stored items that a table would hold twice if they came again with a change. */
  unkeyed: number;
  /** The most of them that one pass has given. Several passes with changes store more than any of them gives. */
  longestPass?: number;
}

export interface StartItemsParts {
  readonly journal: Journal;
  readonly scheduler: Scheduler;
  readonly tables: Tables;
  readonly takesRepeats: TakesRepeats;
  readonly record: RunRecord;
}

/**
 * Queues the items of `start()` in batches, each of which is then committed as a page's items are. A resumed `start()`
 * begins again, so the items that it has given before are known by their content, in whatever order they come.
 */
export class StartItems {
  readonly #parts: StartItemsParts;
  readonly #batches: Store<Batch>;
  readonly #copies: Store<Copies>;
  readonly #saved: Store<Progress>;
  readonly #progress: Progress;
  /** Tells this pass of `start()` from the earlier ones. */
  readonly #pass = randomInt(2 ** 47);
  readonly #snapshotter = new Snapshotter();
  readonly #unkeyed = { earlier: 0, repeated: 0, fresh: 0 };
  readonly #longestEarlierPass: number;
  #open: Batch | undefined;
  #gathered = 0;
  #waiting = 0;

  constructor(parts: StartItemsParts) {
    this.#parts = parts;
    this.#batches = parts.journal.runStore('start batches');
    this.#copies = parts.journal.runStore('start items');
    this.#saved = parts.journal.runStore('start');
    this.#progress = this.#saved.get('items') ?? { batches: 0, unkeyed: 0 };
    this.#unkeyed.earlier = this.#progress.unkeyed;
    this.#longestEarlierPass = this.#progress.longestPass ?? this.#progress.unkeyed;
    parts.journal.beforeEachCommit(() => this.flush());
  }

  get isFarAhead(): boolean {
    return this.#waiting >= LEAD;
  }

  /** For a `start()` that was resumed from its beginning and has ended: why its table may hold items twice. */
  get fault(): string | undefined {
    const { earlier, repeated, fresh } = this.#unkeyed;
    if (repeated === earlier || repeated + fresh < this.#longestEarlierPass) return undefined;
    return (
      `After the resume, start() yielded ${countOf(earlier - repeated, 'item')} differently from the first time, so some may be stored twice. ` +
      'Either upsert the items by a key and write no feed, or let a stage add the values that change, such as the time.'
    );
  }

  add(item: object): void {
    try {
      const row = this.#snapshotter.row(item);
      if (this.#isNewItem(row)) this.#openBatch().items.push(row);
    } catch (error) {
      if (!(error instanceof UnfitValue)) throw error;
      const shown = inspect(item, { breakLength: Infinity });
      if (this.#isNew(digestOf(shown))) this.#openBatch().unfit.push({ shown, reason: error.message });
    }
    if (++this.#gathered >= BATCH_ITEMS || this.#snapshotter.bytes >= BATCH_BYTES) this.flush();
  }

  /** Queues the open batch. It runs before each commit too, as the journal already notes those items as given. */
  flush(): void {
    const { journal, scheduler } = this.#parts;
    const batch = this.#open;
    this.#open = undefined;
    this.#gathered = 0;
    this.#snapshotter.bytes = 0;
    if (batch === undefined) return;

    const number = ++this.#progress.batches;
    // With a depth, it is not counted among the start requests.
    const request: RequestData = { url: ORIGIN, callback: START_ITEMS, cbKwargs: { batch: number }, depth: 1 };
    this.#batches.set(String(number), batch);
    this.#saved.set('items', this.#progress);
    journal.frontier.add(request, `${ORIGIN} ${number}`, null);
    this.#waiting += 1;
    scheduler.queued(request);
  }

  /** Hands a batch to `commit`. One that a stage fails stays stored, for a retry. */
  async take({ request }: Entry, commit: (output: Yield) => undefined | Promise<void>): Promise<void> {
    const name = String(request.cbKwargs?.batch);
    this.#waiting = Math.max(0, this.#waiting - 1);
    await commit({ ...(this.#batches.get(name) as Batch), requests: [] });
    this.#batches.delete(name);
  }

  #isNewItem(item: Row): boolean {
    const isNew = this.#isNew(digestOf(item));
    if (this.#parts.takesRepeats(this.#parts.tables.of(item))) return isNew;
    this.#unkeyed[isNew ? 'fresh' : 'repeated'] += 1;
    if (isNew) this.#progress.unkeyed += 1;
    this.#progress.longestPass = Math.max(this.#longestEarlierPass, this.#unkeyed.fresh + this.#unkeyed.repeated);
    return isNew;
  }

  #isNew(digest: string): boolean {
    const [stored, pass, given] = this.#copies.get(digest) ?? [0, this.#pass, 0];
    const count = (pass === this.#pass ? given : 0) + 1;
    this.#copies.set(digest, [Math.max(stored, count), this.#pass, count]);
    return count > stored;
  }

  #openBatch(): Batch {
    if (this.#open === undefined) this.#parts.record.requests.total += 1;
    this.#open ??= { items: [], unfit: [] };
    return this.#open;
  }
}
