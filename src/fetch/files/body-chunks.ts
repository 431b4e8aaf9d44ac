import { pipeline, type Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { FetchError, type StreamedReply } from '../transport.ts';

/** Object stores send a file in the encoding that it was uploaded with, whatever the request accepts. */
const DECOMPRESSORS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

/** A body's bytes without its `Content-Encoding`, up to the last one that arrived before any failure. */
export async function* bodyChunks({ headers, body }: StreamedReply): AsyncGenerator<Uint8Array> {
  const encoding = String(headers['content-encoding']).toLowerCase();
  if (encoding === 'zstd') throw new FetchError('bad-encoding', 'A download cannot be decompressed from zstd.');
  const decompressor = DECOMPRESSORS.get(encoding)?.();
  const stream: Readable = decompressor ? pipeline(body, decompressor, () => {}) : body;
  try {
    yield* stream;
  } catch (error) {
    // A failed stream's iterator skips what is still buffered, which the next try need not fetch again.
    for (let chunk = stream.read(); chunk !== null; chunk = stream.read()) yield chunk;
    throw error;
  }
}
