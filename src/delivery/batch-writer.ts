import PQueue from 'p-queue';
import { messageOf } from '../errors.ts';
import type { Row } from '../item/item.ts';
import { JournalError } from '../journal/connection.ts';
import type { Backlog, Lane } from '../journal/outbox.ts';
import { BatchLog, type BatchLogOptions } from './batch-log.ts';
import { type CallOptions, callDestination, LONGEST_PAUSE_MS } from './call-destination.ts';
import { DestinationError, type Removal, type RunInfo } from './destination.ts';
import type { Output } from './output.ts';
import { isPipelined } from './pipelined.ts';
import type { Sink } from './sink.ts';

export interface BatchWriterOptions extends BatchLogOptions, CallOptions {
  readonly run: RunInfo & { readonly number: number };
  outputFor(lane: Omit<Lane, 'run'>): Output;
  /** A call to the destination that must come before a table's batches, if there is one. */
  preparationFor(sink: Sink, output: Output): (() => Promise<unknown>) | undefined;
}

const TABLE_PAUSE_MS = 300_000;

/** The crawl pauses when a working destination is this many batches behind, unless it names another number. */
const MAX_BATCHES_BEHIND = 8;

/** Decides when one run's rows go from the outbox to one destination, and what waits after an error. */
export class BatchWriter {
  readonly sink: Sink;
  /** Why the destination takes no rows for now. They stay in the outbox. */
  error: Error | undefined;
  isBehind = false;
  readonly #options: BatchWriterOptions;
  readonly #onCaughtUp: () => void;
  readonly #log: BatchLog;
  readonly #queue: PQueue;
  readonly #busyRoutes = new Set<string>();
  /** By route, the tables that were paused since the last `drain` began. */
  readonly #pauses = new Map<string, { error: Error; retryAt: number }>();
  #retryAt = 0;

  constructor(sink: Sink, options: BatchWriterOptions, onCaughtUp: () => void) {
    this.sink = sink;
    this.#options = options;
    this.#onCaughtUp = onCaughtUp;
    this.#log = new BatchLog(sink, options);
    this.#queue = new PQueue({ concurrency: sink.destination.batchingFor('append').concurrency });
  }

  /** Tells the destination that rows are on their way. */
  expect(rows: number): void {
    if (isPipelined(this.sink.destination)) this.sink.destination.expect(rows);
  }

  /** Starts the batches that are due, in the background. With `all`, every row is due. */
  dispatch({ all = false } = {}): void {
    this.isBehind = false;
    if (Date.now() < this.#retryAt) return;
    this.error = undefined;
    const backlogs = this.#backlogs();
    this.isBehind = this.#isFarBehind(backlogs);
    for (const backlog of backlogs) {
      const isOld = Date.now() - backlog.oldestAt >= this.#batchingOf(backlog).maxWaitSecs * 1000;
      const isDue = all || isOld || this.#batchesIn(backlog) >= 1;
      if (isDue && !this.#busyRoutes.has(backlog.route)) this.#start(backlog, all);
    }
  }

  /** Resolves when every row of an open table has landed, or `error` says why not. */
  async drain(): Promise<void> {
    await this.#queue.onIdle();
    this.#options.journal.commit();
    this.#pauses.clear();
    this.dispatch({ all: true });
    await this.#queue.onIdle();
    const [pause] = this.#pauses.values();
    if (pause && !this.error) this.#fail(pause.error);
  }

  /** Tells the destination that each table has all its rows, which swaps a replace in. It stops at an error. */
  async finish(outputs: readonly Output[], onFinished: (output: Output) => void): Promise<void> {
    for (const output of outputs) {
      await this.#sendWhole(output);
      if (this.error) return;
      const finish = this.#log.beginFinish(output);
      await this.attempt(() => this.sink.destination.finish(finish));
      if (this.error) return;
      onFinished(output);
    }
    this.#log.confirmFinished(outputs);
  }

  /**
   * Has the destination remove the rows of items that are gone, and gives their number. It stops at an error.
   * With `onRefused`, a key whose row a constraint keeps in the table is no error.
   */
  async remove(output: Output, gone: readonly Row[], at: Date, onRefused?: (key: Row) => void): Promise<number> {
    let spared = 0;
    const { maxRows } = this.#batchingOf(output);
    const removal = this.#log.beginRemoval(output, at);
    for (let start = 0; start < gone.length; start += maxRows) {
      const keys = gone.slice(start, start + maxRows);
      spared += await this.#removeOrSplit({ ...removal, keys }, onRefused);
    }
    return gone.length - spared;
  }

  /** Runs a call to the destination with its retries. It gives nothing when `error` says why. */
  async attempt<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
    if (this.error) return undefined;
    return this.#call(work).catch((error) => {
      if (error instanceof JournalError) throw error;
      return void this.#fail(error);
    });
  }

  /** Starts nothing more, and waits for the batches that are under way. */
  async stop(): Promise<void> {
    this.#retryAt = Number.POSITIVE_INFINITY;
    await this.#queue.onIdle();
  }

  #backlogs(): Backlog[] {
    const { journal, run, outputFor } = this.#options;
    if (this.sink.destination.writeWhole) return [];
    const isPaused = (route: string) => Date.now() < (this.#pauses.get(route)?.retryAt ?? 0);
    const backlogs = journal.outbox.backlogs(
      run.number,
      this.sink.name,
      (lane) => outputFor(lane).isOpen && !isPaused(lane.route),
    );
    return backlogs.sort((first, second) => outputFor(first).depth - outputFor(second).depth);
  }

  #batchingOf(lane: Lane) {
    return this.sink.destination.batchingFor(this.#options.outputFor(lane).target.mode);
  }

  #hasFullBatch({ route }: Lane): boolean {
    return this.#backlogs().some((backlog) => backlog.route === route && this.#batchesIn(backlog) >= 1);
  }

  #isFarBehind(backlogs: readonly Backlog[]): boolean {
    return backlogs.some(
      (backlog) => this.#batchesIn(backlog) >= (this.#batchingOf(backlog).maxBatchesBehind ?? MAX_BATCHES_BEHIND),
    );
  }

  #batchesIn(backlog: Backlog): number {
    const { maxRows, maxBytes } = this.#batchingOf(backlog);
    return Math.max(backlog.rows / maxRows, backlog.bytes / maxBytes);
  }

  #start(backlog: Backlog, all: boolean): void {
    this.#busyRoutes.add(backlog.route);
    void this.#queue.add(async () => {
      try {
        await this.#sendBatches(backlog, all);
      } catch (error) {
        if (error instanceof DestinationError && error.pausesTable) this.#pause(backlog, error);
        else this.#fail(error);
      }
      this.#busyRoutes.delete(backlog.route);
    });
  }

  async #sendBatches(lane: Lane, all: boolean): Promise<void> {
    const { destination } = this.sink;
    const { outputFor, preparationFor } = this.#options;
    const pipelined = isPipelined(destination) ? destination : undefined;
    const isStopped = () => Date.now() < this.#retryAt;
    const seal = (afterId?: string) => (isStopped() ? undefined : this.#log.seal(outputFor(lane), afterId));
    const preparation = preparationFor(this.sink, outputFor(lane));
    if (preparation && !isStopped()) await this.#call(preparation);
    let sealed = seal();
    while (sealed !== undefined) {
      const { batch } = sealed;
      const writing = this.#call(() => destination.write(batch));
      // If the journal fails before the write is awaited, that failure is the one to report.
      writing.catch(() => {});
      const next = pipelined && seal(batch.id);
      if (next) await this.#call(() => pipelined.writeAhead(next.batch, batch.id));
      const written = await writing;
      this.#log.confirm(outputFor(lane), sealed, written);
      this.#noteProgress();
      sealed = next ?? (all || this.#hasFullBatch(lane) ? seal() : undefined);
    }
  }

  async #sendWhole(output: Output): Promise<void> {
    const { destination } = this.sink;
    const writeWhole = destination.writeWhole?.bind(destination);
    while (writeWhole && !this.error) {
      const sealed = this.#log.sealAll(output);
      if (sealed === undefined) return;
      const written = await this.attempt(() => writeWhole(sealed.batch));
      if (written !== undefined) this.#log.confirm(output, sealed, written);
    }
  }

  /** Gives the number of keys whose rows have stayed. */
  async #removeOrSplit(removal: Removal, onRefused?: (key: Row) => void): Promise<number> {
    const spared = await this.attempt(async () =>
      this.sink.destination.remove?.(removal).catch((error) => {
        if (onRefused && error instanceof DestinationError && error.blamesRows) return 'refused' as const;
        throw error;
      }),
    );
    if (spared !== 'refused') return spared ?? 0;
    const { keys } = removal;
    if (keys.length === 1) {
      onRefused?.(keys[0] as Row);
      return 1;
    }
    const half = keys.length >> 1;
    const first = await this.#removeOrSplit({ ...removal, keys: keys.slice(0, half) }, onRefused);
    return first + (await this.#removeOrSplit({ ...removal, keys: keys.slice(half) }, onRefused));
  }

  #call<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    return callDestination(this.sink.destination.label, work, this.#options);
  }

  #noteProgress(): void {
    if (!this.isBehind || this.#isFarBehind(this.#backlogs())) return;
    this.isBehind = false;
    this.#onCaughtUp();
  }

  #pause(lane: Lane, error: Error): void {
    const { logger, outputFor } = this.#options;
    this.#pauses.set(lane.route, { error, retryAt: Date.now() + TABLE_PAUSE_MS });
    logger.warning(`${outputFor(lane).counts.label}: ${error.message} Its rows wait, and the other tables go on.`);
  }

  #fail(error: unknown): void {
    this.error = error instanceof Error ? error : new Error(messageOf(error));
    const mayPass = error instanceof DestinationError && error.transient;
    this.#retryAt = Math.max(this.#retryAt, mayPass ? Date.now() + LONGEST_PAUSE_MS : Number.POSITIVE_INFINITY);
    // A broken journal ends the run at its next commit, with its own message, and a stopped run has its summary next.
    const { logger, signal } = this.#options;
    if (error instanceof JournalError || signal.aborted) return;
    logger.error(`${this.sink.destination.label}: ${this.error.message}`);
  }
}
