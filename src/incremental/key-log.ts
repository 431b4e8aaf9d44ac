import { pack, unpack } from '../item/pack.ts';
import { filterColumns, type RowColumns } from '../item/rows.ts';
import type { Connection } from '../journal/connection.ts';
import type { TableAddress } from './incremental.ts';

/** The keys that one page gave to one table. */
export interface PageKeys {
  readonly id: number;
  readonly run: number;
  readonly page: string;
  readonly fetchedAt: number;
  readonly keys: RowColumns;
}

type StoredKeys = Omit<PageKeys, 'keys'> & { readonly keys: Buffer };

/**
 * Which page gave which items, for the tables that removals reach. Keys are stored a page at a time, as a row for each
 * would cost more than writing the items does.
 */
export class KeyLog {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  add({ sink, route }: TableAddress, { run, page, fetchedAt, keys }: Omit<PageKeys, 'id'>): void {
    const sql = 'INSERT INTO page_keys VALUES (NULL, ?, ?, ?, ?, ?, ?)';
    this.#connection.run(sql, sink, route, run, page, fetchedAt, pack(keys));
  }

  /** The tables to which a run has given an item. */
  tablesOf(run: number): TableAddress[] {
    return this.#connection.all('SELECT DISTINCT sink, route FROM page_keys WHERE run = ?', run);
  }

  /** What one run has seen, or all runs before it. Keys of other fields say nothing. */
  *read({ sink, route }: TableAddress, key: readonly string[], runs: '=' | '<', run: number): Generator<PageKeys> {
    const ids = `SELECT id FROM page_keys WHERE sink = ? AND route = ? AND run ${runs} ?`;
    const sql = 'SELECT id, run, page, fetched_at AS fetchedAt, keys FROM page_keys WHERE id = ?';
    for (const { id } of this.#connection.all<{ id: number }>(ids, sink, route, run)) {
      const stored = this.#connection.get<StoredKeys>(sql, id) as StoredKeys;
      const keys = unpack<RowColumns>(stored.keys);
      if (JSON.stringify(keys.names) === JSON.stringify(key)) yield { ...stored, keys };
      else this.#delete(id);
    }
  }

  /** Keeps only some of a page's keys. */
  narrow({ id, keys }: PageKeys, isKept: (index: number) => boolean): void {
    const kept = filterColumns(keys, isKept);
    if (kept.length === 0) this.#delete(id);
    if (kept.length === 0 || kept.length === keys.length) return;
    this.#connection.run('UPDATE page_keys SET keys = ? WHERE id = ?', pack(kept), id);
  }

  /** Forgets what runs before this one had seen of a table by some time. */
  forgetUntil({ sink, route }: TableAddress, run: number, timeMs: number): void {
    const sql = 'DELETE FROM page_keys WHERE sink = ? AND route = ? AND run < ? AND fetched_at <= ?';
    this.#connection.run(sql, sink, route, run, timeMs);
  }

  /** Forgets what runs before this one gave to the tables that are not among these. */
  keepOnly(tables: readonly TableAddress[], run: number): void {
    const sql = 'SELECT DISTINCT sink, route FROM page_keys WHERE run < ?';
    for (const { sink, route } of this.#connection.all<TableAddress>(sql, run)) {
      if (tables.some((table) => table.sink === sink && table.route === route)) continue;
      this.#connection.run('DELETE FROM page_keys WHERE sink = ? AND route = ? AND run < ?', sink, route, run);
    }
  }

  #delete(id: number): void {
    this.#connection.run('DELETE FROM page_keys WHERE id = ?', id);
  }
}
