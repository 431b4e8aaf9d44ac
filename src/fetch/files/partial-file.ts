import { createHash, randomUUID } from 'node:crypto';
import { constants, mkdir, open, readdir, rm, rmdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { RawHeaders } from '../../spider/response.ts';

/** Keeps a partial file's name, which holds the validator, within the 255 bytes that file systems allow. */
const MAX_VALIDATOR_LENGTH = 160;

/**
 * An unfinished download, named after its source and its version there. So it needs no record beside it to survive a
 * kill, and no lock: two processes that share one write the same bytes to the same places.
 */
export class PartialFile {
  readonly path: string;
  /** The value for `If-Range`. Without one, the download cannot be resumed. */
  readonly validator: string | undefined;
  /** The bytes that are already there. */
  readonly size: number;

  private constructor(path: string, validator: string | undefined, size: number) {
    this.path = path;
    this.validator = validator;
    this.size = size;
  }

  static begin(folder: string, url: string, validator: string | undefined): PartialFile {
    const name = validator === undefined ? randomUUID() : prefixOf(url) + Buffer.from(validator).toString('base64url');
    return new PartialFile(join(folder, name), validator, 0);
  }

  /** What an earlier try at this URL has left, if anything. */
  static async find(folder: string, url: string): Promise<PartialFile | undefined> {
    const prefix = prefixOf(url);
    const name = (await readdir(folder).catch(() => [])).find((candidate) => candidate.startsWith(prefix));
    if (name === undefined) return undefined;
    const path = join(folder, name);
    const stats = await stat(path).catch(() => undefined);
    return stats && new PartialFile(path, Buffer.from(name.slice(prefix.length), 'base64url').toString(), stats.size);
  }

  /** Writes the rest, and gives the file's size once that is safely on disk. */
  async complete(chunks: AsyncIterable<Uint8Array>): Promise<number> {
    await mkdir(dirname(this.path), { recursive: true });
    const file = await open(this.path, constants.O_WRONLY | constants.O_CREAT);
    try {
      let position = this.size;
      for await (const chunk of chunks) {
        for (let written = 0; written < chunk.length; ) {
          written += (await file.write(chunk, written, chunk.length - written, position + written)).bytesWritten;
        }
        position += chunk.length;
      }
      await file.truncate(position);
      await file.sync();
      return position;
    } finally {
      await file.close();
    }
  }

  async discard(): Promise<void> {
    await rm(this.path, { force: true });
    // The folder stays if it holds another copy.
    await rmdir(dirname(this.path)).catch(() => {});
  }
}

/** A strong ETag, or the modification date where there is no ETag: `If-Range` takes no weak ETag (RFC 9110, 13.1.5). */
export function validatorOf(headers: RawHeaders): string | undefined {
  // What is on disk of a compressed body does not line up with the server's ranges.
  if ((headers['content-encoding'] ?? 'identity') !== 'identity') return undefined;
  const validator = headers.etag ?? headers['last-modified'];
  const isUsable = typeof validator === 'string' && !validator.startsWith('W/');
  return isUsable && Buffer.byteLength(validator) <= MAX_VALIDATOR_LENGTH ? validator : undefined;
}

/** Leaves out the query, as that of a signed URL changes with every try. */
function prefixOf(url: string): string {
  const { origin, pathname } = new URL(url);
  return `${createHash('md5').update(`${origin}${pathname}`).digest('hex')}.`;
}
