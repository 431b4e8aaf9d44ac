import { existsSync, readdirSync } from 'node:fs';
import { mkdir, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Content, sizeOf, swapIn, writeDurably } from './disk.ts';

/** A run's batches that wait on disk until the feed is written whole. The caller holds the work folder's lock. */
export class Spool {
  readonly #waiting: string;
  /** The same folder under another name, while its draft is being swapped in. */
  readonly #leaving: string;

  constructor(folder: string, name: string) {
    this.#waiting = join(folder, name);
    this.#leaving = join(folder, `${name}.leaving`);
  }

  get count(): number {
    return existsSync(this.#waiting) ? readdirSync(this.#waiting).filter((name) => name !== 'draft').length : 0;
  }

  /** Whether it has rows that are not in the feed, even if a swap was cut short. */
  get hasRows(): boolean {
    return this.count > 0 || existsSync(join(this.#leaving, 'draft'));
  }

  get sizeBytes(): number {
    return this.#paths().reduce((total, path) => total + sizeOf(path), 0);
  }

  /** Settles a swap that was cut short. The draft is gone exactly if the swap took place. */
  async recover(): Promise<void> {
    if (!existsSync(this.#leaving)) return;
    if (existsSync(join(this.#leaving, 'draft'))) await rename(this.#leaving, this.#waiting);
    else await rm(this.#leaving, { recursive: true });
  }

  /** Moves a file in, as the last part. */
  async adopt(path: string): Promise<void> {
    await mkdir(this.#waiting, { recursive: true });
    await rename(path, join(this.#waiting, String(this.count)));
  }

  async *read(): AsyncGenerator<Buffer> {
    for (const path of this.#paths()) yield await readFile(path);
  }

  async writeDraft(content: Content): Promise<void> {
    const draft = join(this.#waiting, 'draft');
    await mkdir(this.#waiting, { recursive: true });
    try {
      await writeDurably(draft, content);
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
  }

  /** Puts the draft in the place of `path` and empties the spool, as one step. */
  async publishDraft(path: string): Promise<void> {
    await rename(this.#waiting, this.#leaving);
    await swapIn(join(this.#leaving, 'draft'), path);
    await rm(this.#leaving, { recursive: true });
  }

  async discard(): Promise<void> {
    await rm(this.#waiting, { recursive: true, force: true });
  }

  #paths(): string[] {
    return Array.from({ length: this.count }, (_, index) => join(this.#waiting, String(index)));
  }
}
