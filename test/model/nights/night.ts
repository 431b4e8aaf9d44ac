// One run as the model sees it: the pages that it was served, and the items that a first, full parse would make of them.
import { valuesOf } from '../rows.ts';
import { INDEX } from './catalogue.ts';

export class Night {
  /** 'open', 'passed' or 'failed'. */
  status = 'open';
  /** By place, the rows that it has appended. */
  appended = { table: [], twin: [], feed: [] };
  /** What `start()` has yielded. A resumed run may have several values of one item. */
  #startItems = [];
  /** By path, in the order in which they were last served. */
  #answers = new Map();

  constructor(journal, { terms, reading, replayed, isInTwin }, { runId, calledAt }) {
    Object.assign(this, { id: runId, journal, terms, code: reading, replayed });
    this.place = isInTwin ? 'twin' : 'table';
    /** A replay shows the site as it was. */
    this.time = replayed?.time ?? calledAt;
    this.wasOverlapped = replayed?.wasOverlapped;
    if (replayed) this.#answers = new Map(replayed.#answers);
  }

  /** A page that was fetched again had not been committed, so its last answer counts. */
  note({ command, reading }, { served, startItems, startItemsAt, exit, wasOverlapped }) {
    // No page may be left out of a table or a group that is replaced as a whole.
    const { writeMode, mergeKey } = this.terms.tables.products;
    const since = writeMode === 'replace' || mergeKey ? undefined : reading.since;
    this.isNarrowed ||= since !== undefined;
    for (const [path, page] of served) {
      if (path !== INDEX) this.#answers.delete(`/stock${path}`);
      this.#answers.delete(path);
      this.#answers.set(path, { ...page, path, since });
      this.hasMetFault ||= page.status !== 200 || hasBlankKey(page);
    }
    if (startItemsAt !== undefined) {
      this.#startItems.push(...startItems.map((item) => ({ ...item, note: 'start', time: startItemsAt })));
    }
    this.activeAt = this.replayed?.activeAt ?? Date.now();
    this.isWaived ||= command.name === 'publish';
    this.isRetried ||= command.name === 'retry';
    this.wasOverlapped ||= wasOverlapped;
    this.wasKilled ||= exit === 'killed';
    this.hasEverPassed ||= exit === 0;
    this.status = { 0: 'passed', 3: 'failed' }[exit] ?? 'open';
  }

  /** The paths that the index links, and that the run has not been told to leave out. */
  get wanted() {
    const { data, since = '' } = this.#answers.get(INDEX) ?? {};
    return (data?.links ?? []).filter(({ changedOn = since }) => changedOn >= since).map(({ path }) => path);
  }

  /** Whether `sitemapSince` was in force when the index was read. `isNarrowed` says that it was in any command. */
  get leavesPagesOut() {
    return this.#answers.get(INDEX)?.since !== undefined;
  }

  get pages() {
    const { wanted } = this;
    return [...this.#answers.values()].filter(({ path }) => wanted.includes(path));
  }

  /** The items of the pages that the index links, and that the run has never asked for. */
  get unreadIds() {
    const { idsByPath = {} } = this.#answers.get(INDEX) ?? {};
    return Object.keys(idsByPath).flatMap((path) => (this.#answers.has(path) ? [] : idsByPath[path]));
  }

  get indexTime() {
    return this.#answers.get(INDEX)?.servedAt ?? this.time;
  }

  get hasIndex() {
    return this.#answers.get(INDEX)?.status === 200;
  }

  /** The pages whose items the run has not got, although the site may have them. */
  get gaps() {
    const isDropped = (page) => this.terms.extra === 'dropping stage' && this.#lacksStock(page);
    return this.pages.filter((page) => page.status === 503 || hasBlankKey(page) || isDropped(page));
  }

  get isWhole() {
    const { pages } = this;
    return pages.length > 0 && pages.length === this.wanted.length && !this.isNarrowed && this.gaps.length === 0;
  }

  /** Every item of the pages, before `dedupe` and with those that lack their key. */
  get yielded() {
    const { gaps } = this;
    const pages = this.pages.filter((page) => page.data && (hasBlankKey(page) || !gaps.includes(page)));
    return [...this.#startItems.slice(-1), ...pages.flatMap((page) => this.#itemsOf(page))];
  }

  /** The items that are to be exported. */
  get items() {
    const keyed = this.yielded.filter(({ id }) => id !== '');
    if (this.terms.extra !== 'dedupe') return keyed;
    const markOf = ({ id, price, note }) => (this.terms.tables.products.key ? id : `${id} ${price} ${note}`);
    return keyed.filter((item) => keyed.find((other) => markOf(other) === markOf(item)) === item);
  }

  /** The items, and the values that an earlier `start()` gave. */
  get allowedItems() {
    return [...this.items, ...this.#startItems.slice(0, -1)];
  }

  get ids() {
    return valuesOf('id', this.items);
  }

  get hasChangedStart() {
    return valuesOf('price', this.#startItems).size > 1;
  }

  get hasWorkLeft() {
    if (this.replayed || this.code.hasWiderKey || this.code.ignoresPrice || this.code.isKeyedByPrice) return false;
    return this.status !== 'passed' || this.gaps.length > 0;
  }

  #itemsOf(page) {
    const { path, data, language, servedAt } = page;
    const stock = this.terms.extra?.endsWith('stage') ? [this.#lacksStock(page) ? 'no stock' : page.stockLevel] : [];
    const note = [path.split('/')[1], language, this.code.rate, ...stock].join();
    return data.items.map((item) => ({ ...item, note, time: servedAt }));
  }

  #lacksStock({ path }) {
    return this.#answers.get(`/stock${path}`)?.status === 503;
  }
}

function hasBlankKey({ data }) {
  return data?.items?.some(({ id }) => id === '') === true;
}
