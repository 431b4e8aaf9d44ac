import { pack, unpack } from '../item/pack.ts';
import type { Rows } from '../item/rows.ts';
import type { Connection } from './connection.ts';
import type { Payloads } from './payloads.ts';

interface StoredSpill {
  id: number;
  payload: number;
  rest: Buffer;
}

/** The parts of a large output, kept on disk until its attempt has finished. */
export class Spills<Part extends { readonly items: Rows }> {
  readonly #connection: Connection;
  readonly #payloads: Payloads;

  constructor(connection: Connection, payloads: Payloads) {
    this.#connection = connection;
    this.#payloads = payloads;
  }

  add(owner: number, { items, ...rest }: Part): void {
    this.#connection.run('INSERT INTO spills VALUES (NULL, ?, ?, ?)', owner, this.#payloads.save(items).id, pack(rest));
  }

  /** A request's parts, one at a time and in order. */
  *of(owner: number): Generator<Part> {
    const sql = 'SELECT id, payload, rest FROM spills WHERE owner = ? AND id > ? ORDER BY id LIMIT 1';
    let spill = this.#connection.get<StoredSpill>(sql, owner, 0);
    while (spill !== undefined) {
      yield { ...unpack<Part>(spill.rest), items: this.#payloads.load(spill.payload) };
      spill = this.#connection.get(sql, owner, spill.id);
    }
  }

  /** Call it before the request's staged rows are released, as they may have taken payloads over. */
  discard(owner: number): void {
    const unused = 'SELECT payload FROM spills WHERE owner = ? AND payload NOT IN (SELECT payload FROM staged)';
    this.#connection.run(`DELETE FROM payloads WHERE id IN (${unused})`, owner);
    this.#connection.run('DELETE FROM spills WHERE owner = ?', owner);
  }
}
