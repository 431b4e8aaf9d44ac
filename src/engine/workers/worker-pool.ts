import type { Spider } from '../../spider/spider.ts';
import type { Outcome, Spill, Task } from '../attempt/outcome.ts';
import type { SharedState } from '../attempt/shared-state.ts';
import { type Errand, Member } from './member.ts';
import type { Parcel } from './messages.ts';

const NO_WORKER: Outcome = { kind: 'lost' };

/** Hands each task to the worker that has the fewest. Workers come and go at any time. */
export class WorkerPool {
  readonly #spider: Spider;
  readonly #state: SharedState | undefined;
  readonly #members = new Set<Member>();
  /** Tasks that wait until a worker is idle, to have it to themselves. */
  readonly #line: Errand[] = [];
  #onRoom: (() => void) | undefined;
  #fault: string | undefined;

  constructor(spider: Spider, state: SharedState | undefined) {
    this.#spider = spider;
    this.#state = state;
    if (state === undefined) return;
    state.onChange = (change) => {
      for (const member of this.#members) if (member.isReady) member.outbox.add({ kind: 'state', change });
    };
  }

  /** Whether a task would start at once. */
  get hasRoom(): boolean {
    return this.#fault !== undefined || (this.#line.length === 0 && this.#leastLoaded() !== undefined);
  }

  /** Whether there are requests to fetch, and no worker at all. */
  get isStarved(): boolean {
    return this.#onRoom !== undefined && !this.#hasWorkers;
  }

  /** Calls back once, when there is room again. */
  awaitRoom(onRoom: () => void): void {
    this.#onRoom = onRoom;
  }

  run(task: Task, spill: Spill, onStart: (() => void) | undefined): Promise<Outcome> {
    return new Promise((resolve, reject) => {
      this.#line.push({ task, spill, onStart, resolve, reject });
      this.#advance();
    });
  }

  /** A worker gets tasks once it has said that it is ready. */
  add(send: (parcel: Parcel) => void): Member {
    const member: Member = new Member({
      spider: this.#spider,
      send,
      onIdle: () => this.#advance(),
      onReady: () => {
        for (const change of this.#state?.snapshot() ?? []) member.outbox.add({ kind: 'state', change });
        this.#advance();
      },
    });
    this.#members.add(member);
    return member;
  }

  /** `crash` says how the worker died, if one of its tasks may have been the cause. */
  remove(member: Member, crash?: string): void {
    this.#members.delete(member);
    member.abandon({ kind: 'lost', crash });
    this.#advance();
  }

  /** Ends the run at its next task. */
  fail(message: string): void {
    this.#fault ??= message;
    this.#advance();
  }

  get #hasWorkers(): boolean {
    return [...this.#members].some(({ isReady }) => isReady);
  }

  #advance(): void {
    while (this.#line[0] !== undefined && this.#place(this.#line[0])) this.#line.shift();
    const onRoom = this.#onRoom;
    if (onRoom === undefined || !this.hasRoom) return;
    this.#onRoom = undefined;
    onRoom();
  }

  /** Gives false when the errand has to wait. With no worker it goes back to the frontier, so the crawl can close. */
  #place(errand: Errand): boolean {
    const member = this.#fault === undefined ? this.#leastLoaded() : undefined;
    if (member !== undefined && !(errand.task.runsAlone && member.load > 0)) {
      member.assign(errand);
      return true;
    }
    if (this.#fault === undefined && this.#hasWorkers) return false;
    errand.onStart?.();
    errand.resolve(this.#fault === undefined ? NO_WORKER : { kind: 'unusable', message: this.#fault });
    return true;
  }

  #leastLoaded(): Member | undefined {
    let best: Member | undefined;
    for (const member of this.#members) {
      if (member.takesTasks && (best === undefined || member.load < best.load)) best = member;
    }
    return best;
  }
}
