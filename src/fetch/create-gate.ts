import type { Logger } from '../log/logger.ts';
import type { Settings } from '../settings/schema.ts';
import type { RequestData } from '../spider/request-data.ts';
import type { Store } from '../store.ts';
import { type Resolver, systemResolver } from './addresses.ts';
import type { Admission, Gate } from './gate.ts';
import { abandoned } from './http/errors.ts';
import type { NewCookies } from './policy/cookies.ts';
import { ErrandFetcher, type ErrandGate } from './policy/errand-fetcher.ts';
import { metaOf } from './policy/meta.ts';
import { OrderMaker } from './policy/order-maker.ts';
import { Pacer } from './policy/pacer.ts';
import { isStart, Reach } from './policy/reach.ts';
import { nextHop } from './policy/redirect.ts';
import { Robots } from './policy/robots.ts';
import type { Slot } from './policy/slot.ts';
import type { Receipt } from './receipt.ts';
import { FetchError, type Order, type Problem, type Reply, type Transport } from './transport.ts';
import { hasCredentials, hostOf, withCredentialsOf } from './url-parts.ts';

const FIRST_BACKOFF_MS = 300;
const MAX_BACKOFF_MS = 30_000;
const FORBIDDEN = new Set(['private-address', 'local-file', 'unsupported-scheme']);
const WAIT: Admission = { kind: 'wait' };

export interface GateOptions {
  readonly settings: Settings;
  readonly logger: Logger;
  readonly transport: Transport;
  /** Keeps cookies, robots.txt rules, pauses and where the crawl started, for a run that is resumed. */
  readonly store: Store;
  /** No host is asked, so there is no robots.txt, no pacing and no look-up. */
  readonly offline?: boolean;
  /** Shows which request bodies hold a known secret. */
  readonly mask?: (text: string) => string;
  readonly resolve?: Resolver;
}

export function createGate(options: GateOptions): Gate {
  return new PolicyGate(options);
}

class PolicyGate implements Gate, ErrandGate {
  onWake: (host: string) => void = () => {};
  readonly #options: GateOptions;
  readonly #pacer: Pacer;
  readonly #reach: Reach;
  readonly #robots: Robots;
  readonly #orders: OrderMaker;
  readonly #errands: ErrandFetcher;
  readonly #explained = new Set<string>();
  /** By host. A login or a stage has no parent request to take a user and password from. */
  readonly #urlsWithCredentials = new Map<string, string>();
  #isClosed = false;

  constructor(options: GateOptions) {
    const { settings, logger, store, transport, offline, resolve = systemResolver } = options;
    this.#options = options;
    this.#pacer = new Pacer(settings, logger, store);
    this.#pacer.onWake = (host) => this.#isClosed || this.onWake(host);
    this.#reach = new Reach(offline ? { ...settings, ALLOW_PRIVATE_ADDRESSES: true } : settings, store, resolve);
    this.#robots = new Robots({
      settings,
      logger,
      store,
      fetch: (request) => this.#errands.fetch(request),
      onCrawlDelay: (host, delayMs) => this.#pacer.slot(host).obey(delayMs),
    });
    this.#orders = new OrderMaker(settings, store);
    this.#errands = new ErrandFetcher(this, transport, settings);
  }

  waitMs(host: string): number {
    return this.#slot(host)?.waitMs() ?? 0;
  }

  admit(request: RequestData): Admission {
    const slot = this.#slot(hostOf(request.url));
    const obstacle = this.#obstacleTo(request);
    if (obstacle instanceof Promise) {
      slot?.hold(obstacle);
      return WAIT;
    }
    if (obstacle) return this.#turnAway(request, obstacle);
    try {
      const order = this.#orders.orderFor(request, this.#reach.allowsPrivate(request));
      if (hasCredentials(request.url)) this.#urlsWithCredentials.set(hostOf(request.url), request.url);
      slot?.take(request.browser ? 'browser' : 'http');
      return { kind: 'go', order };
    } catch (error) {
      if (error instanceof FetchError) return this.#turnAway(request, error);
      throw error;
    }
  }

  async admitInTurn(request: RequestData): Promise<Order> {
    const host = hostOf(request.url);
    let obstacle = this.#obstacleTo(request);
    while (obstacle instanceof Promise) {
      await obstacle;
      obstacle = this.#isClosed ? abandoned() : this.#obstacleTo(request);
    }
    if (obstacle) throw new FetchError(obstacle.reason, obstacle.message);
    const slot = this.#slot(host);
    await slot?.takeInTurn();
    try {
      if (this.#isClosed) throw abandoned();
      return this.#orders.orderFor(request, this.#reach.allowsPrivate(request));
    } catch (error) {
      slot?.release();
      throw error;
    }
  }

  settle(request: RequestData, receipt: Receipt | undefined): void {
    if (this.#isClosed) return;
    this.#orders.settle(request, receipt);
    const host = hostOf(request.url);
    if (this.#isPaced(host)) this.#pacer.settle(host, receipt);
  }

  keepCookies(request: RequestData, cookies: NewCookies): void {
    if (!this.#isClosed) this.#orders.settle(request, cookies);
  }

  redirect(request: RequestData, receipt: Receipt): RequestData {
    const { settings, mask } = this.#options;
    const next = nextHop(request, receipt, { maxTimes: settings.REDIRECT_MAX_TIMES, mask });
    const refusal = this.#reach.refusalOf(next);
    if (refusal) throw refusal;
    return next;
  }

  backoffMs({ retries = 0 }: RequestData): number {
    if (this.#options.offline) return 0;
    // The jitter keeps requests that failed together from coming back together.
    return Math.round(Math.min(FIRST_BACKOFF_MS * 2 ** retries, MAX_BACKOFF_MS) * (1 + Math.random() / 4));
  }

  fetch(request: RequestData): Promise<Reply> {
    const source = this.#urlsWithCredentials.get(hostOf(request.url));
    return this.#errands.fetch(source ? { ...request, url: withCredentialsOf(source, request.url) } : request);
  }

  setHeader(origin: string, name: string, value: string): void {
    this.#orders.headers.set(origin, name, value);
  }

  close(): void {
    this.#isClosed = true;
    this.#errands.close();
    this.#reach.close();
    this.#pacer.close();
  }

  #isPaced(host: string): boolean {
    return host !== '' && !this.#options.offline;
  }

  #slot(host: string): Slot | undefined {
    return this.#isPaced(host) ? this.#pacer.slot(host) : undefined;
  }

  /** Why a request cannot go, or what it has to wait for. */
  #obstacleTo(request: RequestData): Problem | Promise<void> | undefined {
    const refusal = this.#reach.refusalOf(request);
    if (refusal) return refusal;
    if (isStart(request)) this.#reach.noteStart(request);
    if (this.#options.offline || request.url.startsWith('file:')) return undefined;
    const lookup = this.#reach.pendingFor(request);
    if (lookup || !this.#options.settings.ROBOTSTXT_OBEY || metaOf(request, 'dontObeyRobotstxt')) return lookup;
    return this.#robots.obstacleTo(request);
  }

  /** Pages often link to what may not be fetched, and that is no failure of the crawl. */
  #turnAway(request: RequestData, { reason, message }: Problem): Admission {
    if (reason === 'robots') return { kind: 'skip', reason };
    if (!FORBIDDEN.has(reason) || isStart(request)) return { kind: 'fail', problem: { reason, message } };
    this.#options.logger[this.#explained.has(reason) ? 'debug' : 'warning'](`Skipped ${request.url}: ${message}`);
    this.#explained.add(reason);
    return { kind: 'skip', reason };
  }
}
