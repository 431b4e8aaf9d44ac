import type { Row } from '../item/item.ts';
import { pack, unpack } from '../item/pack.ts';
import { packRows, unpackRows } from '../item/packed-rows.ts';
import type { Connection } from './connection.ts';

/** The parts of a large output, kept on disk until its attempt has finished. */
export class Spills<Part extends { readonly items: Row[] }> {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  add(owner: number, part: Part): void {
    this.#connection.run(
      'INSERT INTO spills VALUES (NULL, ?, ?)',
      owner,
      pack({ ...part, items: packRows(part.items) }),
    );
  }

  /** A request's parts, one at a time and in order. */
  *of(owner: number): Generator<Part> {
    const sql = 'SELECT id, output FROM spills WHERE owner = ? AND id > ? ORDER BY id LIMIT 1';
    let spill = this.#connection.get<{ id: number; output: Buffer }>(sql, owner, 0);
    while (spill !== undefined) {
      const part = unpack<Part & { items: Uint8Array }>(spill.output);
      yield { ...part, items: unpackRows(part.items) };
      spill = this.#connection.get(sql, owner, spill.id);
    }
  }

  discard(owner: number): void {
    this.#connection.run('DELETE FROM spills WHERE owner = ?', owner);
  }
}
