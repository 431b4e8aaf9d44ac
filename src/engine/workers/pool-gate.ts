import QuickLRU from 'quick-lru';
import type { Admission, Gate } from '../../fetch/gate.ts';
import type { Receipt } from '../../fetch/receipt.ts';
import type { Reply } from '../../fetch/transport.ts';
import { hostOf } from '../../fetch/url-parts.ts';
import type { RequestData } from '../../spider/request-data.ts';
import type { WorkerPool } from './worker-pool.ts';

const HOSTS_KEPT = { maxSize: 10_000 };

/** A paced host's last request, on its way to a worker. */
interface Departure {
  /** How long after its admission the fetch began. */
  lagMs?: number;
  freeAt?: number;
}

/**
 * Keeps the gate's pace true at the server, although a worker fetches later than the gate admits. Nothing is admitted
 * while no worker could start it, and a paced host's next request is put off by as long as its last one was late.
 */
export class PoolGate implements Gate {
  onWake: (host: string) => void = () => {};
  readonly #gate: Gate;
  readonly #pool: WorkerPool;
  readonly #goesToPool: (request: RequestData) => boolean;
  readonly #turnedAway = new Set<string>();
  readonly #departures = new QuickLRU<string, Departure>(HOSTS_KEPT);
  readonly #gapsMs = new QuickLRU<string, number>(HOSTS_KEPT);

  constructor(gate: Gate, pool: WorkerPool, goesToPool: (request: RequestData) => boolean) {
    this.#gate = gate;
    this.#pool = pool;
    this.#goesToPool = goesToPool;
    gate.onWake = (host) => this.onWake(host);
  }

  waitMs(host: string): number {
    if (this.#turnedAway.has(host)) return Infinity;
    const waitMs = this.#gate.waitMs(host);
    const departure = this.#departures.get(host);
    if (departure === undefined || waitMs > 0) return waitMs;
    if (departure.lagMs === undefined) return Infinity;
    departure.freeAt ??= performance.now() + departure.lagMs;
    return Math.max(0, Math.ceil(departure.freeAt - performance.now()));
  }

  admit(request: RequestData): Admission {
    if (this.#pool.hasRoom || !this.#goesToPool(request)) return this.#gate.admit(request);
    this.#turnedAway.add(hostOf(request.url));
    this.#pool.awaitRoom(() => {
      const hosts = [...this.#turnedAway];
      this.#turnedAway.clear();
      for (const host of hosts) this.onWake(host);
    });
    return { kind: 'wait' };
  }

  /** Call it right after an admission. For a paced host, it gives the function to call when the fetch has begun. */
  watchStart(request: RequestData): (() => void) | undefined {
    const host = hostOf(request.url);
    const gapMs = this.#gapMs(host);
    if (gapMs === 0) return undefined;
    const admittedAt = performance.now();
    const departure: Departure = {};
    this.#departures.set(host, departure);
    return () => {
      departure.lagMs ??= Math.min(performance.now() - admittedAt, gapMs);
      this.onWake(host);
    };
  }

  settle(request: RequestData, receipt: Receipt | undefined): void {
    // A cached response never reached the host.
    if (receipt?.stored) this.#departures.delete(hostOf(request.url));
    this.#gate.settle(request, receipt);
  }

  redirect(request: RequestData, receipt: Receipt): RequestData {
    return this.#gate.redirect(request, receipt);
  }

  backoffMs(request: RequestData): number {
    return this.#gate.backoffMs(request);
  }

  fetch(request: RequestData): Promise<Reply> {
    return this.#gate.fetch(request);
  }

  setHeader(origin: string, name: string, value: string): void {
    this.#gate.setHeader(origin, name, value);
  }

  close(): void {
    this.#gate.close();
  }

  /** The wait after an admission is the host's gap. A host at its concurrency hides it, so the last one stands in. */
  #gapMs(host: string): number {
    const waitMs = this.#gate.waitMs(host);
    if (Number.isFinite(waitMs)) this.#gapsMs.set(host, waitMs);
    return this.#gapsMs.get(host) ?? Infinity;
  }
}
