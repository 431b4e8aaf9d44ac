import { inspect } from 'node:util';
import type { Sink } from '../delivery/sink.ts';
import { digestOf, hasKey, keyOf } from '../item/identity.ts';
import type { Row } from '../item/item.ts';
import type { Journal } from '../journal/journal.ts';
import { IN_FULL } from '../log/printable.ts';
import type { Job } from '../project/job.ts';
import { DEFAULT_TABLE, type Tables } from '../project/tables.ts';
import { SETTING_SCHEMAS } from '../settings/schema.ts';
import { groupKey } from './findings.ts';
import { PageMemory, type PageMemoryParts } from './page-memory.ts';
import type { Evidence } from './removals.ts';
import { placeOfChanges, Routings } from './scopes.ts';
import { forgetUndone, type OwnWrites } from './undone.ts';
import { type StoredScope, Versions } from './versions.ts';

/** One table of one sink. */
export interface TableAddress {
  readonly sink: string;
  readonly route: string;
}

/** What became of a run's rows for a table. `doubtful` ones have landed, but not all as they were sent. */
export type Landing = 'landed' | 'doubtful' | 'not-landed';

/** The settings on which the items of an unchanged page depend. A site may give one validator for all its languages. */
const OUTPUT_SETTINGS = [
  'ITEM_PIPELINES',
  'DOWNLOADER_MIDDLEWARES',
  'ENCODING',
  'DEFAULT_REQUEST_HEADERS',
  'USER_AGENT',
  'FILES_STORE',
  'FILES_URLS_FIELD',
  'FILES_RESULT_FIELD',
] as const;

const CACHE_KIB = 48_000;

/** The one owner of what incremental runs know. Every write to a table either advances that or makes it forget. */
export class Incremental {
  readonly #journal: Journal;
  readonly #sinks: readonly Sink[];
  readonly #tables: Tables;
  readonly #versions: Versions;

  constructor(journal: Journal, sinks: readonly Sink[], tables: Tables) {
    this.#journal = journal;
    this.#sinks = sinks;
    this.#tables = tables;
    this.#versions = new Versions(journal.connection);
  }

  /** The tables of today's destinations that are known to hold rows. */
  get knownTables(): StoredScope[] {
    return this.#current().filter(({ id }) => this.#versions.hasRows(id));
  }

  /** Forgets a table's rows, as they have changed in a way that is not known. */
  forget({ sink, route }: TableAddress): void {
    const place = this.#sinkNamed(sink)?.destination.capabilities.place;
    for (const scope of this.#versions.scopes()) {
      if (scope.place === place && scope.route === route) this.#versions.forget(scope.id);
    }
  }

  beginRun({ forgetsAll }: { forgetsAll: boolean }): void {
    this.#versions.clearForNewRun();
    if (!forgetsAll) return;
    for (const { id } of this.#versions.scopes()) this.#versions.forget(id);
    this.#journal.connection.exec('DELETE FROM pages');
  }

  /** Forgets what others have undone in the tables that are known to hold rows. */
  async forgetUndone(writtenOf: (sink: Sink, route: string) => OwnWrites): Promise<void> {
    for (const scope of this.knownTables) {
      const sink = this.#sinkNamed(scope.sink) as Sink;
      const known = { scope: scope.id, table: this.#tables.get(scope.name), destination: sink.destination };
      await forgetUndone(this.#versions, { ...known, ...writtenOf(sink, scope.route) });
    }
  }

  /** For the crawl of an incremental run. `sources` is the code that makes items of pages. */
  openMemory(
    { settings }: Job,
    sources: Iterable<string>,
    parts: Pick<PageMemoryParts, 'limit' | 'fields' | 'savesPages'>,
  ): PageMemory {
    const tables = [this.#tables.get(DEFAULT_TABLE), ...this.#tables.declared];
    const terms = tables.map(({ name, mode, key, mergeKey, schema, onRemoved }) => [
      name,
      mode,
      key,
      mergeKey,
      schema,
      onRemoved,
    ]);
    const ownSettings = Object.entries(settings).filter(([name]) => !(name in SETTING_SCHEMAS));
    const options = [terms, OUTPUT_SETTINGS.map((name) => settings[name]), ownSettings];
    const code = digestOf([...sources, inspect(options, IN_FULL)]);
    // Keys are looked up in no order, so a small cache would read a page of the file for each.
    this.#journal.connection.exec(`PRAGMA cache_size = -${CACHE_KIB}`);
    const routings = new Routings(this.#sinks, this.#tables, this.#versions);
    return new PageMemory({ ...parts, journal: this.#journal, versions: this.#versions, routings, code });
  }

  /** A row that a destination refused is there, but differs from whatever the next run finds. */
  doubt(table: TableAddress, rows: readonly Row[], key: readonly string[]): void {
    if (rows.length === 0) return;
    for (const { id } of this.#scopesOf(table)) {
      for (const row of rows) if (hasKey(row, key)) this.#versions.doubt(id, keyOf(row, key));
    }
  }

  /** A table lacks these keys, so the next run exports any of them that this one has taken as unchanged. */
  doubtUnchanged(table: TableAddress, keys: readonly Row[], fields: readonly string[]): void {
    for (const { id } of this.#scopesOf(table)) {
      for (const key of keys) if (hasKey(key, fields)) this.#versions.doubtKept(id, keyOf(key, fields));
    }
  }

  /** Comes before these keys are removed from a table, so that an item which returns is exported. */
  doubtRemoved(table: TableAddress, keys: readonly Row[], fields: readonly string[]): void {
    for (const { id } of this.#scopesOf(table)) {
      // A table may spell a key in another way than its item did.
      const unknown = keys.filter((key) => !this.#versions.doubtHeld(id, keyOf(key, fields)));
      if (unknown.length > 0) this.#versions.doubtUnseen(id);
    }
  }

  /** Of a table's groups, those to which a page belongs that this run has left out for being unchanged. */
  keptAmong(table: TableAddress, groups: Iterable<string>): string[] {
    const scopes = this.#scopesOf(table);
    return [...groups].filter((group) => scopes.some(({ id }) => this.#versions.isKept(id, groupKey(group))));
  }

  /** Makes the latest run's findings what the next one compares with, for each table that has its rows. */
  advance(landingOf: (table: TableAddress) => Landing): void {
    for (const scope of this.#versions.scopes()) {
      const landing = landingOf(scope);
      if (landing === 'doubtful') this.#versions.doubt(scope.id);
      if (landing !== 'not-landed') this.#versions.advance(scope.id);
    }
  }

  /** Marks the items for whose removal there is evidence. Gives the keys by table. */
  removals(evidence: Evidence | undefined, timeMs: number): Map<string, Set<string>> {
    const byTable = new Map<string, Set<string>>();
    for (const { id, name, place, route } of this.#current()) {
      const missing = evidence ? this.#versions.missing(id).filter(({ page }) => evidence.covers(page)) : [];
      const keys = missing.map(({ key }) => key);
      const sought = { timeMs, hasSeveralOnPage: () => this.#versions.hasSeveralOnPage(id) };
      const moved = evidence?.moved.among(`changes ${place} ${route} ${name}`, keys, sought);
      for (const key of keys) if (!moved?.has(key)) this.#versions.markRemoved(id, key);
      byTable.set(name, new Set([...(byTable.get(name) ?? []), ...this.#versions.removed(id)]));
    }
    evidence?.forgetGonePages();
    return byTable;
  }

  /** The scopes of today's destinations. */
  #current(): StoredScope[] {
    return this.#versions.scopes().flatMap((scope) => {
      const hasKey = this.#tables.get(scope.name).key.length > 0;
      const sink = this.#sinks.find((one) => placeOfChanges(this.#sinks, one, hasKey) === scope.place);
      return sink === undefined ? [] : [{ ...scope, sink: sink.name }];
    });
  }

  #scopesOf({ sink, route }: TableAddress): StoredScope[] {
    return this.#current().filter((scope) => scope.sink === sink && scope.route === route);
  }

  #sinkNamed(name: string): Sink | undefined {
    return this.#sinks.find((sink) => sink.name === name);
  }
}
