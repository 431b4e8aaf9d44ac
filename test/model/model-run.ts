// One run as the model sees it: the pages that it was given, and the rows and knowledge that it began with.
import { takesRemovals } from './removal-rules.ts';
import { minus, valuesOf, where } from './rows.ts';

export class ModelRun {
  /** 'open', 'passed' or 'failed'. */
  status = 'open';
  /** Places whose table was dropped after the run began. */
  dropped = new Set();
  #given = new Map();
  #widestLimit = 0;

  constructor({ terms, command }, { runId, rowsAtStart, startPath, calledAt }, memories) {
    Object.assign(this, { id: runId, terms, startPath, memories, base: rowsAtStart, beganAt: calledAt });
    this.isReplay = command.name === 'replay';
    this.startedBy = Date.now();
  }

  /** A page that was fetched again had not been committed, so its last answer counts. */
  note({ command, terms, limit, isCached }, { served, cached, startItems, exit }) {
    for (const [path, page] of cached) if (!this.#given.has(path)) this.#given.set(path, page);
    for (const [path, page] of served) this.#given.set(path, page);
    if (limit !== undefined) this.limit = Math.min(limit, this.limit ?? limit);
    this.#widestLimit = Math.max(limit ?? Infinity, this.#widestLimit);
    this.isWaived ||= command.name === 'publish';
    this.isRetried ||= command.name === 'retry';
    // A killed retry may have stored nothing, and a publish then delivers the run as it was before.
    if (command.name === 'retry') this.wasRetryKilled = exit === 'killed';
    this.mayHaveCachedPages ||= cached.size > 0;
    this.wasUncached ||= !isCached && !this.isReplay;
    this.hasMixedPublishing ||= terms.waitsForChecks !== this.terms.waitsForChecks;

    const paths = new Set([this.startPath]);
    this.pages = [];
    for (const path of paths) {
      const page = { ...this.#given.get(path), path };
      this.pages.push(page);
      for (const link of [...(page.data?.products ?? []), page.data?.next ?? path]) paths.add(link);
    }
    this.items = this.pages.flatMap((page) => (page.data?.items ?? []).map((item) => ({ ...item, page })));
    const start = { path: 'start()', servedAt: this.beganAt };
    this.items.push(...startItems.map((item) => ({ ...item, page: start })));
  }

  /** The items that a good run has not met may be listed as removed, and are new again to a retry that finds them. */
  forgetRemoved() {
    for (const { place, kind } of this.places) {
      const memory = this.memories.get(place);
      if (memory?.items === undefined) continue;
      const met = valuesOf('id', where(this.items, 'kind', kind));
      this.memories.set(place, { ...memory, items: memory.items.filter(({ id }) => met.has(id)) });
    }
  }

  /** Each place that the run writes to, with its table's name and terms. A feed is appended to. */
  get places() {
    return Object.entries(this.terms.tables).flatMap(([kind, table]) => [
      { place: kind, kind, table },
      ...(this.terms.hasFeed ? [{ place: `feed of ${kind}`, kind, table: feedTermsOf(table) }] : []),
    ]);
  }

  /** Whether it has lost a table, and a new run that fills that one would repeat what it appends to another. */
  get wouldAppendAgain() {
    const lasting = this.places.filter(({ place }) => !this.dropped.has(place));
    return this.dropped.size > 0 && lasting.some(({ table }) => table.writeMode === 'append');
  }

  get hasUnvisitedPages() {
    return this.pages.some(({ status }) => status === undefined);
  }

  get hasEmptyPages() {
    return this.pages.some(({ status, data }) => status === 200 && !data?.items.length && !data?.products?.length);
  }

  get hasCaptchas() {
    return this.pages.some(({ status, data }) => status === 200 && data === undefined);
  }

  get hasFailures() {
    return this.hasUnvisitedPages || this.pages.some(({ status }) => status === 503);
  }

  /** Whether a limit may have left something out. */
  get isLimited() {
    return this.limit !== undefined && (this.items.length >= this.limit || this.hasUnvisitedPages);
  }

  get isLiveAndWhole() {
    return this.limit === undefined && !this.isReplay && !this.mayHaveCachedPages && !this.wasRetryKilled;
  }

  /** Whether a limit has certainly left something out. */
  get isCut() {
    return !this.terms.isIncremental && this.items.length > this.#widestLimit;
  }

  /** Whether no check has a reason to fail. `mostItems` has the largest count of each table in any run so far. */
  isHealthy(mostItems) {
    const isSound = !this.hasFailures && !this.hasEmptyPages && this.pages[0].status === 200;
    if (!isSound || this.isLimited || this.pages.some(({ isCached }) => isCached)) return false;
    const counts = Object.values(mostItems);
    const total = counts.reduce((sum, count) => sum + count, 0);
    if (this.items.length === 0 || (total >= 10 && this.items.length * 2 < total)) return false;

    return Object.entries(this.terms.tables).every(([kind, table]) => {
      const { writeMode, mergeKey } = table;
      const items = where(this.items, 'kind', kind);
      const base = where(this.base, 'place', kind);
      const usual = Math.max(mostItems[kind] ?? 0, writeMode === 'replace' ? base.length : 0);
      const priceless = (rows) => rows.map((row) => ({ ...row, price: 0 }));
      const mayShrink = mergeKey && base.length + items.length >= 10;
      if (mayShrink && minus(priceless(base), priceless(items)).length > 0) return false;
      const current = base.filter(({ endedAt }) => endedAt === undefined);
      const missing = current.filter(({ id }) => !valuesOf('id', items).has(id));
      if (takesRemovals(table) && current.length + items.length >= 10 && missing.length * 2 > current.length)
        return false;
      return usual < 10 || items.length * 2 >= usual;
    });
  }
}

function feedTermsOf({ key, writeMode, mergeKey }) {
  return { key, writeMode: 'append', followsDeletingWrite: writeMode === 'replace' || mergeKey !== undefined };
}
