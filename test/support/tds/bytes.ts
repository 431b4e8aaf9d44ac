// The primitives of [MS-TDS] 2.2.5: little-endian numbers, and UTF-16 text after its length in characters.

export function uint(size, value) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64LE(BigInt.asUintN(64, BigInt(value)));
  return bytes.subarray(0, size);
}

export function text(lengthSize, value) {
  return join(uint(lengthSize, value.length), Buffer.from(value, 'utf16le'));
}

export function sized(lengthSize, bytes) {
  return join(uint(lengthSize, bytes.length), bytes);
}

/** Joins buffers and single bytes. */
export function join(...parts) {
  return Buffer.concat(parts.flat().map((part) => (typeof part === 'number' ? Buffer.of(part) : part)));
}

export class Reader {
  #bytes;
  #position = 0;

  constructor(bytes) {
    this.#bytes = bytes;
  }

  get remaining() {
    return this.#bytes.length - this.#position;
  }

  take(size) {
    if (size > this.remaining) throw new Error('The message ends too soon.');
    this.#position += size;
    return this.#bytes.subarray(this.#position - size, this.#position);
  }

  uint(size) {
    return this.take(size).readUIntLE(0, size);
  }

  text(lengthSize) {
    return this.take(2 * this.uint(lengthSize)).toString('utf16le');
  }
}
