import { unpack } from '../../item/pack.ts';
import { unpackRows } from '../../item/packed-rows.ts';
import type { Logger } from '../../log/logger.ts';
import type { Spider } from '../../spider/spider.ts';
import type { Outcome, Spill, Task, Yield } from '../attempt/outcome.ts';
import { Batcher, type FromWorker, type Parcel, type ToWorker } from './messages.ts';

/** An attempt that the coordinator is waiting for. */
export interface Errand {
  readonly task: Task;
  readonly spill: Spill;
  /** Called when the fetch has begun, or never will. */
  readonly onStart: (() => void) | undefined;
  resolve(outcome: Outcome): void;
  reject(error: unknown): void;
}

export interface MemberOptions {
  readonly spider: Spider;
  send(parcel: Parcel): void;
  onReady(): void;
  onIdle(): void;
}

/** The coordinator's view of one worker, in a thread or on another machine. */
export class Member {
  isReady = false;
  /** It finishes what it has, and takes no more. */
  isLeaving = false;
  readonly outbox: Batcher<ToWorker>;
  readonly #options: MemberOptions;
  readonly #errands = new Map<number, Errand>();
  #lastId = 0;
  #isReserved = false;

  constructor(options: MemberOptions) {
    this.#options = options;
    this.outbox = new Batcher(options.send);
  }

  get load(): number {
    return this.#errands.size;
  }

  get takesTasks(): boolean {
    return this.isReady && !this.isLeaving && !(this.#isReserved && this.load > 0);
  }

  assign(errand: Errand): void {
    const id = ++this.#lastId;
    this.#errands.set(id, errand);
    this.#isReserved = errand.task.runsAlone === true;
    this.outbox.add({ kind: 'task', id, task: errand.task, reportsStart: errand.onStart !== undefined });
  }

  receive(parcel: Parcel): void {
    for (const message of unpack<FromWorker[]>(parcel)) this.#hear(message);
  }

  /** Ends every attempt under way with the same outcome. What the worker says of them later is ignored. */
  abandon(outcome: Outcome): void {
    for (const id of [...this.#errands.keys()]) this.#finish(id, outcome);
  }

  #hear(message: FromWorker): void {
    const { spider, onReady } = this.#options;
    switch (message.kind) {
      case 'outcome':
        this.#finish(message.id, message.outcome);
        break;
      case 'started':
        this.#errands.get(message.id)?.onStart?.();
        break;
      case 'spill':
        void this.#store(message.id, { ...message.rest, items: unpackRows(message.items) });
        break;
      case 'log':
        spider.logger[message.level.toLowerCase() as keyof Logger](message.message);
        break;
      case 'ready':
        this.isReady = true;
        onReady();
        break;
      default:
        spider.stats[message.kind](message.name, message.value);
    }
  }

  #finish(id: number, outcome: Outcome): void {
    const errand = this.#errands.get(id);
    this.#errands.delete(id);
    errand?.onStart?.();
    errand?.resolve(outcome);
    if (this.load === 0) this.#options.onIdle();
  }

  async #store(id: number, part: Yield): Promise<void> {
    const errand = this.#errands.get(id);
    try {
      await errand?.spill(part);
      this.outbox.add({ kind: 'stored', id });
    } catch (error) {
      this.#errands.delete(id);
      errand?.reject(error);
    }
  }
}
