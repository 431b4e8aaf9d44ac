import { constants } from 'node:buffer';
import { brotliDecompressSync, inflateRawSync, inflateSync } from 'node:zlib';
import { messageOf } from '../../errors.ts';
import { lazyLibrary } from '../../lazy-library.ts';
import { FetchError } from '../transport.ts';
import { tooLarge } from './errors.ts';
import { gunzip } from './gunzip.ts';

const fzstd = lazyLibrary<typeof import('fzstd')>('fzstd');

type Decoder = (bytes: Uint8Array, limit: { maxOutputLength: number }) => Uint8Array;

const MAX_LAYERS = 5;
/** The limit for HTTP (RFC 9659). */
const MAX_ZSTD_WINDOW_BYTES = 8 * 1024 * 1024;
const DECODERS = {
  gzip: gunzip,
  'x-gzip': gunzip,
  br: brotliDecompressSync,
  deflate: inflateEitherForm,
  zstd: decompressZstandard,
} satisfies Record<string, Decoder>;

export type Coding = keyof typeof DECODERS;

/** The layers of a `Content-Encoding`, outermost first. Unknown names are passed over, as servers put charsets there. */
export function codingsOf(encoding: string | string[] | undefined): Coding[] {
  const names = String(encoding).toLowerCase().split(',');
  const codings = names.map((name) => name.trim()).filter((name): name is Coding => Object.hasOwn(DECODERS, name));
  if (codings.length <= MAX_LAYERS) return codings.reverse();
  throw new FetchError('bad-encoding', `The body is compressed more than ${MAX_LAYERS} times over.`);
}

/** Undoes a `Content-Encoding`. */
export function decompress(body: Uint8Array, encoding: string | string[], maxBytes: number): Uint8Array {
  const codings = codingsOf(encoding);
  const limit = { maxOutputLength: Math.min(maxBytes, constants.MAX_LENGTH) };
  try {
    return codings.reduce<Uint8Array>((bytes, coding) => DECODERS[coding](bytes, limit), body);
  } catch (cause) {
    if (cause instanceof FetchError) throw cause;
    if ((cause as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') throw tooLarge(maxBytes);
    const message = `The body is not valid ${encoding}: ${messageOf(cause)}.`;
    throw new FetchError('bad-encoding', message, { transient: true, cause });
  }
}

/** Some servers leave out the zlib wrapper (RFC 9110, 8.4.1.2), whose first byte names method 8. */
function inflateEitherForm(bytes: Uint8Array, limit: { maxOutputLength: number }): Uint8Array {
  return ((bytes[0] ?? 0) & 0x0f) === 8 ? inflateSync(bytes, limit) : inflateRawSync(bytes, limit);
}

/** Node 20's zlib has no Zstandard. */
function decompressZstandard(bytes: Uint8Array, { maxOutputLength }: { maxOutputLength: number }): Uint8Array {
  const { Decompress } = fzstd();
  const blocks: Uint8Array[] = [];
  let size = 0;
  const stream = new Decompress((block) => {
    size += block.length;
    if (size > maxOutputLength) throw tooLarge(maxOutputLength);
    // fzstd moves its whole window after each block, so a few bytes could cost gigabytes. Only its state tells the size.
    const { s: frame } = stream as unknown as { s?: { w?: Uint8Array } };
    if ((frame?.w?.length ?? 0) > MAX_ZSTD_WINDOW_BYTES) throw new Error('its window is over 8 MiB');
    blocks.push(block);
  });
  stream.push(bytes, true);
  return Buffer.concat(blocks, size);
}
