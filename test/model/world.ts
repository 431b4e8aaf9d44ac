// What is real in one sequence: the shops, a project folder, its database and its feeds.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { SCRATCH } from '../support/scratch.ts';
import { newScope } from './databases.ts';
import { drive, SPIDER_FILE } from './driver.ts';

const SPIDER_SOURCE = readFileSync(SPIDER_FILE, 'utf8');

export class World {
  /** What the spider's start() puts in a field, as it would an exchange rate. */
  rate = 1;
  #dir = mkdtempSync(join(SCRATCH, 'crawlpipe-model-'));
  #scope = newScope();
  #database;
  #twin;
  #tables;
  /** A feed has no times, so each line has the time at which it was first seen. */
  #feedTimes = { shop: [], rival: [] };
  #revision = 0;
  #server;
  #hasStore;
  #hasForeignKey;

  constructor(server, site, shops) {
    this.#server = server;
    this.#tables = site.tables;
    this.#hasStore = site.hasStore;
    this.#hasForeignKey = site.hasForeignKey;
    this.shops = shops;
    this.editSpider();
  }

  async connect(openDatabase) {
    this.#database = await openDatabase(this.#scope, this.#dir);
    if (!this.#hasForeignKey) return;
    await this.#database.execute('CREATE TABLE products (id VARCHAR(40) PRIMARY KEY)');
    await this.#database.execute('CREATE TABLE offers (product VARCHAR(40) REFERENCES products (id))');
  }

  editSpider() {
    writeFileSync(join(this.#dir, 'spider.ts'), `${SPIDER_SOURCE}// Revision ${++this.#revision}\n`);
  }

  /** Says whether there was such a table. */
  async dropTable(table) {
    const existed = (await this.#database.read(table)) !== undefined;
    if (existed) await this.#database.drop(table);
    return existed;
  }

  /** Gives a function that restores the table's rows, if it exists and its engine has backups. */
  backUp(table) {
    return this.#database.backUp?.(table);
  }

  /** What a command with `hasNewFeed` has written to that feed, if there has been one. */
  newFeedItems() {
    const dir = join(this.#dir, 'new-feed');
    return existsSync(dir) ? jsonLinesIn(dir) : undefined;
  }

  wipeState() {
    for (const folder of ['state', 'store']) rmSync(join(this.#dir, folder), { recursive: true, force: true });
  }

  /** Deletes the local files that `STATE_URL` makes needless, if it is set. */
  wipeDisk() {
    if (!this.#hasStore) return;
    for (const folder of ['journals', 'set-aside'])
      rmSync(join(this.#dir, 'state', folder), { recursive: true, force: true });
  }

  setAsideRows() {
    const dir = join(this.#dir, this.#hasStore ? 'store' : 'state', 'set-aside');
    return jsonLinesIn(dir);
  }

  /** Every row in the order of its arrival, with its `spider` and `place`: a table, its twin, or its part of a feed. */
  async rows() {
    const stored = [];
    for (const table of this.#tables) {
      stored.push(...placed(table, await this.#database.read(table)));
      stored.push(...placed(`twin of ${table}`, await this.#twin?.read(table)));
    }
    return [...stored, ...Object.keys(this.shops).flatMap((spider) => this.#feedRows(spider))];
  }

  /** What the runs table says of a run, a line for each of its rows. */
  async verdictsOf(runId) {
    const rows = (await this.#database.read('_crawlpipe_runs')) ?? [];
    return rows.filter(({ uuid }) => uuid === runId).map(({ table_name, status }) => ({ table_name, status }));
  }

  /** The pages in a spider's cache, read in its documented format. */
  cachedPages(spider) {
    const dir = join(this.#dir, 'state', 'httpcache', spider);
    const pages = new Map();
    for (const name of filesIn(dir, '.response.json')) {
      const { url, status = 200, body, bodyFile } = JSON.parse(readFileSync(join(dir, name), 'utf8'));
      const text = body ?? readFileSync(join(dir, bodyFile), 'utf8');
      const { servedAt, ...data } = text.startsWith('{') ? JSON.parse(text) : {};
      pages.set(new URL(url).pathname, { status, data: servedAt && data, servedAt, isCached: true });
    }
    return pages;
  }

  /** Carries out a command, and gives what can be seen of it from outside. */
  async perform(call) {
    const { spider, job = { spider, args: {} }, terms, command, killAt, interruptAt } = call;
    if (call.isInTwin) this.#twin ??= await this.#database.openTwin();
    const interruption = new AbortController();
    const shop = this.shops[spider];
    const served = await this.#server.open(shop, (count) => {
      if (count === interruptAt) interruption.abort();
      return call.onRequest?.(count);
    });
    const readsCache = call.isCached || command.name === 'replay';
    const cached = call.archived ?? (readsCache ? this.cachedPages(spider) : new Map());
    const { startItems } = shop;
    const seen = { served, cached, startItems, startPath: shop.start, hasStore: this.#hasStore, calledAt: Date.now() };
    const ending = await drive({
      projectDir: this.#dir,
      file: join(this.#dir, 'spider.ts'),
      job,
      spider: {
        name: job.spider,
        url: this.#server.origin + shop.start,
        startItems,
        tables: declarationsOf(terms),
        rate: this.rate,
        ...call.reading,
      },
      settings: { ...this.#settingsFor(call), ...call.settings },
      command,
      killAt,
      signal: interruption.signal,
      onStart: async ({ runId }) => Object.assign(seen, { runId, rowsAtStart: await this.rows() }),
      onStartItems() {
        seen.startItemsAt = Date.now();
        if (!call.stopsInStart) return;
        interruption.abort();
        return new Promise(() => {});
      },
    });
    return { ...seen, ...ending, rows: await this.rows() };
  }

  async close() {
    await this.#scope.close();
    rmSync(this.#dir, { recursive: true, force: true });
  }

  #settingsFor({ spider, terms, limit, isCached, isArchived, hasWorkers, isOnOtherDisk, isInTwin, hasNewFeed }) {
    const { writeMode, key, mergeKey, onRemoved = 'keep' } = terms.tables.products;
    const feeds = join(this.#dir, 'feeds', spider);
    if (terms.hasFeed) mkdirSync(feeds, { recursive: true });
    return {
      STORAGE_DIR: join(this.#dir, isOnOtherDisk ? 'other-state' : 'state'),
      ...(isInTwin ? this.#twin : this.#database).settings,
      ...(this.#hasStore && !isOnOtherDisk && { STATE_URL: pathToFileURL(join(this.#dir, 'store')).href }),
      ...(terms.checks && { CHECKS: terms.checks }),
      ROBOTSTXT_OBEY: false,
      RETRY_TIMES: 0,
      // One request at a time keeps a sequence repeatable, which shrinking needs.
      CONCURRENT_REQUESTS: hasWorkers ? 4 : 1,
      WORKERS: hasWorkers ? 1 : 0,
      INCREMENTAL: terms.isIncremental,
      HTTPCACHE_ENABLED: isCached === true,
      ARCHIVE_ENABLED: isArchived === true,
      CLOSESPIDER_ITEMCOUNT: limit ?? 0,
      ...(terms.waitsForChecks && { PUBLISH: 'on-success' }),
      ...(terms.hasFeed && {
        FEEDS: {
          ...(hasNewFeed && { [join(this.#dir, 'new-feed', 'items.jsonl')]: {} }),
          [join(feeds, 'items.jsonl')]: { overwrite: terms.isFeedReplaced === true },
        },
      }),
      ...(!terms.isDeclared && {
        WRITE_MODE: writeMode,
        ITEM_KEY: key ?? [],
        MERGE_KEY: mergeKey ?? [],
        ON_REMOVED: onRemoved,
      }),
    };
  }

  #feedRows(spider) {
    const items = jsonLinesIn(join(this.#dir, 'feeds', spider));
    const seenAt = this.#feedTimes[spider];
    while (seenAt.length < items.length) seenAt.push(Date.now());
    return items.map((item, line) => ({ ...item, spider, place: `feed of ${item.kind}`, seenAt: seenAt[line] }));
  }
}

function placed(place, rows = []) {
  return rows.map((row) => {
    const [time, validFrom, endedAt] = [row.scraped_time, row.valid_from, row.valid_to ?? row.removed_at].map(timeOf);
    return { ...row, place, spider: row.scraper, time, validFrom, endedAt };
  });
}

/** MariaDB gives UTC without saying so. */
function timeOf(stored) {
  if (stored === null || stored === undefined) return undefined;
  return typeof stored === 'string' ? Date.parse(stored.replace(/\d$/, '$&Z')) : stored.getTime();
}

function declarationsOf({ isDeclared, tables }) {
  return isDeclared ? tables : undefined;
}

function jsonLinesIn(dir) {
  const lines = filesIn(dir, '.jsonl').flatMap((name) => readFileSync(join(dir, name), 'utf8').split('\n'));
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

function filesIn(dir, ending) {
  return existsSync(dir) ? readdirSync(dir).filter((name) => name.endsWith(ending)) : [];
}
