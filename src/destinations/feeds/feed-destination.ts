import { hash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isBucketUrl } from '../../buckets/bucket-url.ts';
import type {
  Batch,
  Destination,
  DestinationContext,
  FileState,
  Finish,
  Route,
  RunInfo,
  Target,
  Written,
} from '../../delivery/destination.ts';
import type { PipelinedDestination } from '../../delivery/pipelined.ts';
import { messageOf, UsageError } from '../../errors.ts';
import { ExistingFile } from './existing-file.ts';
import { describeWrite, Feed, failureOf, writtenWith } from './feed.ts';
import type { FeedOptions } from './feed-options.ts';
import { checkWritable, isStream, realFile } from './feed-path.ts';
import { checkpointOfTable } from './feed-tables.ts';
import type { FeedWriter } from './feed-writer.ts';
import { FileWriter, hasWaitingReplacement, workFolderOf } from './file-writer.ts';
import { formatNamed } from './formats/registry.ts';
import { Renderer } from './renderer.ts';
import { StreamWriter } from './stream-writer.ts';

/** The destination for one entry of `FEEDS`. */
export async function createFeedDestination(
  context: DestinationContext,
  uri: string,
  options: FeedOptions,
): Promise<Destination> {
  if (!isBucketUrl(uri)) return new LocalFeed(context, uri, options);
  return (await import('./bucket-feed.ts')).openBucketFeed(context, uri, options);
}

/** A feed in a file, a pipe or standard output. */
class LocalFeed extends Feed implements PipelinedDestination {
  /** By run, mode and table: what an earlier run left undelivered may come before this run's rows. */
  readonly #writers = new Map<string, FeedWriter>();

  fileOf(route: Route): string | undefined {
    const path = this.pathFor(route, undefined);
    return path === undefined || isStream(path) ? undefined : realFile(path);
  }

  async inspectFile(route: Route): Promise<FileState | undefined> {
    const path = this.fileOf(route);
    const stats = path === undefined ? undefined : statSync(path, { throwIfNoEntry: false });
    return stats && { version: `${stats.mtimeMs} ${stats.size}`, modifiedAt: stats.mtime };
  }

  hasStagedRows(route: Route, run: RunInfo): boolean {
    const path = this.fileOf(route);
    return path !== undefined && hasWaitingReplacement(path, run.id);
  }

  hasLostFile(route: Route, run: RunInfo, { isStaged }: { isStaged: boolean }): boolean {
    const path = this.pathFor(route, run);
    // What a stream was given is its reader's, but a document that waits to be written whole is not.
    if (path === undefined || isStream(path)) return !this.#isLive && !existsSync(this.#streamFolderOf(route, run));
    return !existsSync(workFolderOf(realFile(path))) && (isStaged || !existsSync(path));
  }

  async open(targets: readonly Target[]): Promise<void> {
    for (const target of targets) await this.#check(target);
  }

  async #check({ route, schema }: Target): Promise<void> {
    const { address } = this;
    const format = await this.formatFor(schema);
    const label = this.labelOf(route);
    let path: string | undefined;
    try {
      path = this.fileOf(route);
      if (path === undefined) return;
      checkWritable(path);
    } catch (error) {
      throw new UsageError(`Cannot write the feed ${label}: ${messageOf(error)}. Choose another path.`);
    }

    // A work folder means that a write is under way or was cut short. The first batch settles that.
    if (this.capabilities.fileMode === 'replace' || existsSync(workFolderOf(path))) return;
    try {
      const existing = await ExistingFile.inspect(path, address.isGzip);
      if (existing) await format.check(existing);
    } catch (error) {
      if (existsSync(workFolderOf(path))) return;
      throw new UsageError(
        `Cannot append to ${label}: ${messageOf(error)}. Fix the file, choose another path, or replace it with -O.`,
      );
    }
  }

  async write(batch: Batch): Promise<Written> {
    const blocks = this.blocksOf(batch.chunks);
    if (blocks.length > 0) await this.#using(batch, (writer) => writer.write(batch, blocks));
    return writtenWith((await this.formatFor(batch.schema)).countEscaped?.(blocks));
  }

  /** A thread starts with the batches, as it takes a writer. */
  expect(): void {}

  writeAhead(batch: Batch): void {
    this.#writers.get(writerKeyOf(batch))?.expect?.(batch);
  }

  finish(finish: Finish): Promise<void> {
    const { route, checkpoint: shared } = finish;
    const checkpoint = this.capabilities.hasFilePerTable ? checkpointOfTable(shared, route) : shared;
    return this.#using(finish, (writer) => writer.finish({ ...finish, checkpoint }));
  }

  async plan({ route, run, mode }: Batch): Promise<Written> {
    const path = this.pathFor(route, run);
    const change = path === undefined ? 'Write to standard output.' : describeWrite(path, existsSync(path), mode);
    return { refused: [], changes: [change] };
  }

  async close(): Promise<void> {
    this.warnOfUnseenFields();
    for (const writer of this.#writers.values()) {
      await writer.close().catch((error) => this.context.logger.warning(failureOf(this.label, error).message));
    }
    this.#writers.clear();
  }

  get #isLive(): boolean {
    return this.address.format === 'jsonlines';
  }

  #streamFolderOf(route: Route, run: RunInfo): string {
    const { address, context } = this;
    const feedId = hash('sha256', JSON.stringify({ ...address, path: this.pathFor(route, undefined) }));
    return join(resolve(context.settings.STORAGE_DIR), 'feeds', `${run.id}-${feedId.slice(0, 8)}`);
  }

  async #using(task: Batch | Finish, work: (writer: FeedWriter) => Promise<void>): Promise<void> {
    const key = writerKeyOf(task);
    this.lastRun = task.run;
    try {
      const writer = this.#writers.get(key) ?? (await this.#createWriter(task));
      this.#writers.set(key, writer);
      await work(writer);
    } catch (error) {
      throw failureOf(this.labelOf(task.route), error);
    }
  }

  async #createWriter({ route, run, mode, schema: itemSchema }: Batch | Finish): Promise<FeedWriter> {
    const { address, layout, note, storesEmpty } = this;
    const format = await this.formatFor(itemSchema);
    const path = this.pathFor(route, run);
    if (path === undefined || isStream(path)) {
      return new StreamWriter({ path, folder: this.#streamFolderOf(route, run), format, isLive: this.#isLive });
    }
    const name = formatNamed(address.format);
    return new FileWriter({
      path: realFile(path),
      runId: run.id,
      format,
      renderer: new Renderer(format, name && { ...layout, itemSchema, name }, note),
      isGzip: address.isGzip,
      overwrites: mode === 'replace',
      storesEmpty,
    });
  }
}

function writerKeyOf({ run, mode, route }: Batch | Finish): string {
  return `${run.id} ${mode} ${route.table ?? ''}`;
}
