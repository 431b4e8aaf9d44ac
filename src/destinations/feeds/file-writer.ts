import { readdir, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Batch, Finish } from '../../delivery/destination.ts';
import { DAY_MS } from '../../time.ts';
import { compressed, sizeOf } from './disk.ts';
import { ExistingFile, NO_ENDS } from './existing-file.ts';
import type { FeedWriter } from './feed-writer.ts';
import { withFolderLock } from './folder-lock.ts';
import type { Blocks, FeedFormat } from './formats/format.ts';
import { hasLanded, markPending } from './pending-marker.ts';
import type { Renderer } from './renderer.ts';
import { Spool } from './spool.ts';
import { appendUndoably, settleLastAppend } from './undoable-append.ts';

/** A file this small is written anew whenever a batch needs that. */
const SMALL_FILE_BYTES = 256 * 1024;

const REPLACEMENT_SUFFIX = '.replacement';
const ABANDONED_AFTER_MS = DAY_MS;

export interface FileWriterOptions {
  /** With its links resolved. */
  readonly path: string;
  readonly runId: string;
  readonly format: FeedFormat;
  /** The writer closes it. */
  readonly renderer: Renderer;
  readonly isGzip: boolean;
  readonly overwrites: boolean;
  readonly storesEmpty: boolean;
}

/** It lies beside the file, where a rename is atomic and where every job that writes the file finds it. */
export function workFolderOf(path: string): string {
  return join(dirname(path), `.${basename(path)}.crawlpipe`);
}

export function hasWaitingReplacement(path: string, runId: string): boolean {
  return new Spool(workFolderOf(path), runId + REPLACEMENT_SUFFIX).hasRows;
}

/** One run's writes to a file. Rows are appended in place where the format allows, and else wait for a new file. */
export class FileWriter implements FeedWriter {
  readonly #options: FileWriterOptions;
  readonly #folder: string;
  readonly #spool: Spool;
  #existing: ExistingFile | undefined;

  constructor(options: FileWriterOptions) {
    this.#options = options;
    this.#folder = workFolderOf(options.path);
    this.#spool = new Spool(this.#folder, options.runId + (options.overwrites ? REPLACEMENT_SUFFIX : ''));
  }

  write(batch: Batch, rows: Blocks): Promise<void> {
    const { format, renderer, overwrites } = this.#options;
    return this.#exclusively(async () => {
      if (hasLanded(this.#folder, batch)) return;
      if (!overwrites && this.#spool.count === 0 && (await this.#appendInPlace(batch, rows))) return;
      await this.#spool.adopt(await markPending(this.#folder, batch, await renderer.pack(batch, rows)));
      if (!overwrites && format.extend && (await this.#isWorthRewriting())) await this.#rewrite();
    });
  }

  expect(next: Batch): void {
    this.#options.renderer.expect(next);
  }

  async finish({ hasBatches, checkpoint }: Finish): Promise<void> {
    const { path, overwrites, storesEmpty } = this.#options;
    if (!hasBatches && !storesEmpty) return;
    await this.#exclusively(async () => {
      const isWaiting = this.#spool.count > 0;
      if (!overwrites) {
        if (isWaiting || (!hasBatches && sizeOf(path) === 0)) await this.#rewrite();
        return;
      }
      if (hasBatches && !isWaiting) {
        if (checkpoint.read() !== undefined) return;
        throw new Error(`the rows that waited in ${this.#folder} were removed`);
      }
      if (checkpoint.read()?.isPublished) return;
      await checkpoint.save({ isPublished: false });
      await this.#rewrite();
      await checkpoint.save({ isPublished: true });
      await this.#removeAbandonedReplacements();
    });
  }

  /** An interrupted run leaves all its appended rows in the file. */
  async close(): Promise<void> {
    await this.#options.renderer.close();
    if (this.#options.overwrites || this.#spool.count === 0) return;
    await this.#exclusively(() => this.#rewrite());
  }

  #exclusively(work: () => Promise<void>): Promise<void> {
    return withFolderLock(this.#folder, async () => {
      await settleLastAppend(this.#options.path, this.#folder);
      await this.#spool.recover();
      await work();
    });
  }

  /** A younger one may belong to a job that is still running. */
  async #removeAbandonedReplacements(): Promise<void> {
    for (const name of await readdir(this.#folder)) {
      const path = join(this.#folder, name);
      if (!name.includes(REPLACEMENT_SUFFIX)) continue;
      if (Date.now() - (await stat(path)).mtimeMs > ABANDONED_AFTER_MS) await rm(path, { recursive: true });
    }
  }

  async #inspect(): Promise<ExistingFile | undefined> {
    const { path, isGzip } = this.#options;
    if (!this.#existing?.isUnchanged()) this.#existing = await ExistingFile.inspect(path, isGzip);
    return this.#existing;
  }

  async #appendInPlace(batch: Batch, rows: Blocks): Promise<boolean> {
    const { path, renderer, isGzip } = this.#options;
    const existing = await this.#inspect();
    const extension = await renderer.extend(existing ?? NO_ENDS, batch, rows);
    // A gzip file can take another member, but nothing can be taken off its end.
    if (extension === undefined || (isGzip && extension.dropBytes > 0)) return false;

    const { content } = extension;
    const added = isGzip ? await promisify(gzip)(content) : content;
    await markPending(this.#folder, batch);
    await appendUndoably(path, this.#folder, { marker: batch.id, dropBytes: extension.dropBytes, added });
    if (extension.dropBytes === 0) existing?.follow(content, added.length);
    return true;
  }

  /** Waiting until the rows would double the file keeps the cost of all rewrites linear. */
  async #isWorthRewriting(): Promise<boolean> {
    const lengthBytes = (await this.#inspect())?.lengthBytes ?? 0;
    return lengthBytes <= Math.max(SMALL_FILE_BYTES, this.#spool.sizeBytes);
  }

  async #rewrite(): Promise<void> {
    const { path, format, isGzip, overwrites } = this.#options;
    let isStale = true;
    // Programs that know nothing of our lock may append while the draft is written.
    while (isStale) {
      const existing = overwrites ? undefined : await this.#inspect();
      const content = format.compose(existing, () => this.#spool.read());
      await this.#spool.writeDraft(isGzip ? compressed(content) : content);
      isStale = existing ? !existing.isUnchanged() : !overwrites && sizeOf(path) > 0;
    }
    await this.#spool.publishDraft(path);
  }
}
