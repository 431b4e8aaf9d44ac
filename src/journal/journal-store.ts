import { pack, unpack } from '../item/pack.ts';
import type { Store } from '../store.ts';
import type { Connection } from './connection.ts';

/** A space whose name starts so is emptied when a new run begins. */
export const RUN_SPACE = 'run/';

export class JournalStore<Stored> implements Store<Stored> {
  readonly #connection: Connection;
  readonly #space: string;

  constructor(connection: Connection, space: string) {
    this.#connection = connection;
    this.#space = space;
  }

  get(key: string): Stored | undefined {
    const sql = 'SELECT value FROM store WHERE space = ? AND key = ?';
    const row = this.#connection.get<{ value: Buffer }>(sql, this.#space, key);
    return row && unpack<Stored>(row.value);
  }

  set(key: string, value: Stored): void {
    this.#connection.run('INSERT OR REPLACE INTO store VALUES (?, ?, ?)', this.#space, key, pack(value));
  }

  delete(key: string): void {
    this.#connection.run('DELETE FROM store WHERE space = ? AND key = ?', this.#space, key);
  }

  entries(): [string, Stored][] {
    const sql = 'SELECT key, value FROM store WHERE space = ? ORDER BY rowid';
    const rows = this.#connection.all<{ key: string; value: Buffer }>(sql, this.#space);
    return rows.map(({ key, value }) => [key, unpack<Stored>(value)]);
  }
}
