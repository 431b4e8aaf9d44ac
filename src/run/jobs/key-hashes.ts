import { hash } from 'node:crypto';
import type { Row } from '../../item/item.ts';
import { toText } from '../../item/json.ts';

/** The most hexadecimal digits that a number holds exactly. */
const DIGITS = 13;

export function keyHashOf(key: Row): number {
  return Number.parseInt(hash('sha256', JSON.stringify(Object.values(key).map(toText))).slice(0, DIGITS), 16);
}

/** A set of keys' hashes. For a million keys, a sorted array takes a fraction of the time and memory of a `Set`. */
export class KeyHashes {
  readonly #sorted: Float64Array;

  constructor(hashes: ArrayLike<number> = []) {
    this.#sorted = new Float64Array(hashes).sort().filter((hash, index, all) => hash !== all[index - 1]);
  }

  /** Takes what `toBytes` gave, or any run of whole hashes from it. */
  static fromBytes(bytes: Uint8Array): KeyHashes {
    return new KeyHashes(new Float64Array(new Uint8Array(bytes).buffer, 0, bytes.length >>> 3));
  }

  get size(): number {
    return this.#sorted.length;
  }

  has(hash: number): boolean {
    let [low, high] = [0, this.size];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#sorted[middle] as number) < hash) low = middle + 1;
      else high = middle;
    }
    return this.#sorted[low] === hash;
  }

  filter(isKept: (hash: number) => boolean): KeyHashes {
    return new KeyHashes(this.#sorted.filter(isKept));
  }

  union(other: KeyHashes): KeyHashes {
    const added = other.#sorted.filter((hash) => !this.has(hash));
    if (added.length === 0) return this;
    const all = new Float64Array(this.size + added.length);
    all.set(this.#sorted);
    all.set(added, this.size);
    return new KeyHashes(all);
  }

  countAmong(others: KeyHashes): number {
    return this.#sorted.reduce((count, hash) => count + Number(others.has(hash)), 0);
  }

  toBytes(): Buffer {
    return Buffer.from(this.#sorted.buffer);
  }
}
