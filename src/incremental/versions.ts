import type { Connection } from '../journal/connection.ts';

/** One table of one destination, as the journal knows it. */
export interface StoredScope {
  readonly id: number;
  /** The sink that used it last. */
  readonly sink: string;
  readonly place: string;
  readonly route: string;
  readonly name: string;
}

export interface Version {
  readonly digest: string;
  readonly fetchedAt: number;
  /** The page that gave it last. One that gave the key with another digest is named only if it was alone. */
  readonly page: string | null;
  /** A page that this run has parsed gave it. */
  readonly isOfThisRun: boolean;
}

/** Where a run has seen something. */
export interface Source {
  readonly owner: number;
  readonly page: string;
  readonly fetchedAt: number;
}

/** Equal to no digest, so whatever the next run finds is exported. */
export const DOUBTFUL = '';

/** An item's key is a JSON list. The keys of groups, pages and places on a page begin otherwise. */
const IS_ITEM = "key GLOB '[[]*'";
const IS_GROUP = "key GLOB 'group *'";
const ROWS_AT_ONCE = 5000;

/** What each table holds, by key. A run's sightings stand apart until `advance`, which follows their delivery. */
export class Versions {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  scopes(): StoredScope[] {
    return this.#connection.all('SELECT * FROM scopes ORDER BY id');
  }

  /** Gives a scope's id. What was known under other key fields is forgotten. */
  enter(scope: Omit<StoredScope, 'id'>, fields: readonly string[]): number {
    const values = { ...scope, key: JSON.stringify(fields) };
    const sql = 'SELECT id, key FROM scopes WHERE place = @place AND route = @route AND name = @name';
    const known = this.#connection.get<{ id: number; key: string }>(sql, values);
    if (known !== undefined && known.key !== values.key) this.forget(known.id);
    const save = 'INSERT OR REPLACE INTO scopes VALUES (@id, @sink, @place, @route, @name, @key)';
    return Number(this.#connection.run(save, { ...values, id: known?.id ?? null }).lastInsertRowid);
  }

  forget(scope: number): void {
    for (const table of ['versions', 'sightings']) this.#connection.run(`DELETE FROM ${table} WHERE scope = ?`, scope);
    this.#connection.run('DELETE FROM scopes WHERE id = ?', scope);
  }

  clearForNewRun(): void {
    this.#connection.exec('DELETE FROM sightings; DELETE FROM versions WHERE is_removed');
  }

  /** What the table will hold once this run's rows so far have landed. */
  latest(scope: number, key: string): Version | undefined {
    const sql = `SELECT digest, fetched_at AS fetchedAt, id AS isOfThisRun, page FROM sightings
        WHERE scope = @scope AND key = @key AND NOT is_kept
      UNION ALL SELECT digest, fetched_at, 0, page FROM versions WHERE scope = @scope AND key = @key AND NOT is_removed
      ORDER BY 3 DESC LIMIT 1`;
    return this.#connection.get(sql, { scope, key });
  }

  sight(scope: number, key: string, digest: string, { page, fetchedAt, owner }: Source): void {
    const sql = 'INSERT INTO sightings VALUES (NULL, ?, ?, ?, ?, ?, ?, 0)';
    this.#connection.run(sql, scope, key, digest, page, fetchedAt, owner);
  }

  /** Notes that a page still gives a key that the table holds. With another `digest`, it ranks below other pages. */
  keep(scope: number, key: string, { page, owner }: Omit<Source, 'fetchedAt'>, digest?: string): void {
    const sql = `INSERT INTO sightings SELECT NULL, scope, key, digest, ?, fetched_at, ?, iif(digest != ?, 2, 1)
      FROM versions WHERE scope = ? AND key = ? AND NOT is_removed`;
    this.#connection.run(sql, page, owner, digest ?? null, scope, key);
  }

  isKept(scope: number, key: string): boolean {
    const sql = 'SELECT 1 FROM sightings WHERE scope = ? AND key = ? AND is_kept';
    return this.#connection.get(sql, scope, key) !== undefined;
  }

  /** What this run has sent under a key, or under any, may not be what the table holds. */
  doubt(scope: number, key?: string): void {
    const sql = "UPDATE sightings SET digest = '' WHERE scope = @scope AND NOT is_kept";
    this.#connection.run(key === undefined ? sql : `${sql} AND key = @key`, { scope, key });
  }

  /** The table lacks what this run has taken it to hold under a key. */
  doubtKept(scope: number, key: string): void {
    this.#connection.run("UPDATE sightings SET digest = '' WHERE scope = ? AND key = ? AND is_kept", scope, key);
  }

  /** The table may no longer hold what it did under a key. Gives whether anything was known of it. */
  doubtHeld(scope: number, key: string): boolean {
    return this.#connection.run("UPDATE versions SET digest = '' WHERE scope = ? AND key = ?", scope, key).changes > 0;
  }

  /** The table has a row of this time under a key, which is someone else's if the job fetched its own before. */
  doubtBefore(scope: number, key: string, timeMs: number): void {
    for (const table of ['versions', 'sightings']) {
      const sql = `UPDATE ${table} SET digest = '' WHERE scope = ? AND key = ? AND fetched_at < ?`;
      this.#connection.run(sql, scope, key, timeMs);
    }
  }

  /** The table may no longer hold any of the items that this run has not met. */
  doubtUnseen(scope: number): void {
    const sql = `UPDATE versions SET digest = '' WHERE scope = @scope AND ${IS_ITEM}
      AND key NOT IN (SELECT key FROM sightings WHERE scope = @scope)`;
    this.#connection.run(sql, { scope });
  }

  advance(scope: number): void {
    const sql = `INSERT OR REPLACE INTO versions
      SELECT scope, key, digest, page, fetched_at, 0 FROM sightings WHERE scope = ? ORDER BY key, is_kept DESC, id`;
    this.#connection.run(sql, scope);
  }

  move(from: string, to: string): void {
    this.#connection.run('UPDATE OR IGNORE scopes SET place = ? WHERE place = ?', to, from);
  }

  /** When the oldest of what a table is known to hold was fetched. */
  oldestAt(scope: number): number {
    const sql = `SELECT min(fetched_at) AS time FROM (SELECT fetched_at FROM versions WHERE scope = @scope
      UNION ALL SELECT fetched_at FROM sightings WHERE scope = @scope)`;
    return this.#connection.get<{ time: number | null }>(sql, { scope })?.time ?? Infinity;
  }

  /** When the newest of what is known at a place was fetched. */
  newestAt(place: string): number {
    const sql = 'SELECT max(fetched_at) AS time FROM versions WHERE scope IN (SELECT id FROM scopes WHERE place = ?)';
    return this.#connection.get<{ time: number | null }>(sql, place)?.time ?? 0;
  }

  hasRows(scope: number): boolean {
    return this.#connection.get("SELECT 1 FROM versions WHERE scope = ? AND digest != '' LIMIT 1", scope) !== undefined;
  }

  /** The keys of the items, or of the groups of a merge key, that the table is known to hold, each with its time. */
  held(scope: number, kind: 'items' | 'groups'): Map<string, number> {
    const isOfKind = kind === 'items' ? IS_ITEM : IS_GROUP;
    const sql = `SELECT key, fetched_at FROM versions WHERE scope = ? AND ${isOfKind} AND digest != ''
      AND key > ? ORDER BY key LIMIT ${ROWS_AT_ONCE}`;
    const times = new Map<string, number>();
    for (let after: string | undefined = ''; after !== undefined; ) {
      const rows: [string, number][] = this.#connection.lists(sql, scope, after);
      for (const [key, time] of rows) times.set(key, time);
      after = rows.at(-1)?.[0];
    }
    return times;
  }

  itemCount(scope: number): number {
    const sql = `SELECT count(*) AS count FROM versions WHERE scope = ? AND ${IS_ITEM} AND digest != ''`;
    return this.#connection.get<{ count: number }>(sql, scope)?.count ?? 0;
  }

  /** The items that this run has not met, each with the page that last gave it. */
  missing(scope: number): { key: string; page: string | null }[] {
    const sql = `SELECT key, page FROM versions WHERE scope = @scope AND ${IS_ITEM} AND NOT is_removed
      AND key NOT IN (SELECT key FROM sightings WHERE scope = @scope)`;
    return this.#connection.all(sql, { scope });
  }

  /** Whether some page of this run has given more than one item. */
  hasSeveralOnPage(scope: number): boolean {
    const sql = `SELECT 1 FROM sightings WHERE scope = ? AND ${IS_ITEM} GROUP BY page HAVING count(DISTINCT key) > 1`;
    return this.#connection.get(sql, scope) !== undefined;
  }

  markRemoved(scope: number, key: string): void {
    this.#connection.run('UPDATE versions SET is_removed = 1 WHERE scope = ? AND key = ?', scope, key);
  }

  /** The keys that this run has found to be removed. An empty page marks one that may have been another table's. */
  removed(scope: number): string[] {
    const sql = "SELECT key FROM versions WHERE scope = ? AND is_removed AND page IS NOT ''";
    return this.#connection.all<{ key: string }>(sql, scope).map(({ key }) => key);
  }
}
