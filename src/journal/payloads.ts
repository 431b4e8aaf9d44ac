import { packRows, unpackRows } from '../item/packed-rows.ts';
import type { Rows } from '../item/rows.ts';
import type { Connection } from './connection.ts';

export interface Payload {
  readonly id: number;
  readonly bytes: number;
}

/** Packed rows, which spills and the outbox point to. */
export class Payloads {
  readonly #connection: Connection;
  readonly #loaded = new WeakMap<Rows, Payload>();

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Spilled rows that come through the chain as the same object are untouched, and keep the payload that they have. */
  save(rows: Rows): Payload {
    const loaded = this.#loaded.get(rows);
    if (loaded !== undefined) {
      this.#loaded.delete(rows);
      return loaded;
    }
    const packed = packRows(rows);
    const { lastInsertRowid } = this.#connection.run('INSERT INTO payloads VALUES (NULL, ?)', packed);
    return { id: Number(lastInsertRowid), bytes: packed.length };
  }

  load(id: number): Rows {
    const packed = this.#connection.get<{ rows: Buffer }>('SELECT rows FROM payloads WHERE id = ?', id)?.rows as Buffer;
    const rows = unpackRows(packed);
    this.#loaded.set(rows, { id, bytes: packed.length });
    return rows;
  }
}
