import { pack, unpack } from '../item/pack.ts';
import type { RequestData } from '../spider/request-data.ts';
import type { Connection } from './connection.ts';

/** What a page gave when it was last parsed, so that a 304 can stand for it. */
export interface KnownPage {
  /** The URL that the validators belong to, after redirects. */
  readonly url: string;
  readonly etag?: string;
  readonly lastModified?: string;
  /** A digest of all else that the callback's output depends on. */
  readonly context: string;
  readonly requests: readonly RequestData[];
  readonly keys: readonly string[];
  readonly itemCount: number;
}

export type ItemChange = 'new' | 'changed' | 'unchanged' | 'repeated';

/** The state of incremental crawls. A run's findings stand apart until `advance`, which follows delivery. */
export class Versions {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  page(fingerprint: string): KnownPage | undefined {
    const row = this.#connection.get<{ page: Buffer }>('SELECT page FROM pages WHERE fingerprint = ?', fingerprint);
    return row && unpack<KnownPage>(row.page);
  }

  /** Without `page`, the next run fetches it whole. */
  notePage(fingerprint: string, page: KnownPage | undefined): void {
    this.#connection.run('INSERT OR REPLACE INTO next_pages VALUES (?, ?)', fingerprint, page ? pack(page) : null);
  }

  noteItem(key: string, digest: string, owner: number): ItemChange {
    const inThisRun = this.#connection.get<{ digest: string }>('SELECT digest FROM next_versions WHERE key = ?', key);
    if (inThisRun?.digest === digest) return 'repeated';
    const before =
      inThisRun ?? this.#connection.get<{ digest: string }>('SELECT digest FROM versions WHERE key = ?', key);
    this.#connection.run('INSERT OR REPLACE INTO next_versions VALUES (?, ?, ?)', key, digest, owner);
    if (before === undefined) return 'new';
    return before.digest === digest ? 'unchanged' : 'changed';
  }

  /** An item on an unchanged page is still there. */
  keepItem(key: string, owner: number): void {
    const sql = 'INSERT OR IGNORE INTO next_versions SELECT key, digest, ? FROM versions WHERE key = ?';
    this.#connection.run(sql, owner, key);
  }

  hasMet(key: string): boolean {
    return this.#connection.get('SELECT 1 FROM next_versions WHERE key = ?', key) !== undefined;
  }

  /** The item is there but was not delivered, so it differs from whatever the next run finds. */
  doubtItem(key: string): void {
    this.#connection.run("UPDATE next_versions SET digest = '' WHERE key = ?", key);
  }

  /** Forgets the items that this run did not meet, and gives their keys. A page that comes back is parsed again. */
  removeMissing(): string[] {
    this.#connection.exec('DELETE FROM pages WHERE fingerprint NOT IN (SELECT fingerprint FROM next_pages)');
    const sql = 'DELETE FROM versions WHERE key NOT IN (SELECT key FROM next_versions) RETURNING key';
    return this.#connection.all<{ key: string }>(sql).map(({ key }) => key);
  }

  advance({ trustPages }: { trustPages: boolean }): void {
    this.#connection.exec(`
      INSERT OR REPLACE INTO versions SELECT key, digest FROM next_versions;
      DELETE FROM pages WHERE fingerprint IN (SELECT fingerprint FROM next_pages)`);
    if (trustPages) this.#connection.exec('INSERT INTO pages SELECT * FROM next_pages WHERE page IS NOT NULL');
  }

  forgetPages(): void {
    this.#connection.exec('DELETE FROM pages');
  }

  forgetAll(): void {
    this.#connection.exec('DELETE FROM pages; DELETE FROM versions');
  }
}
