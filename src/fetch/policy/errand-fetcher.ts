import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import type { Settings } from '../../settings/schema.ts';
import type { RequestData } from '../../spider/request-data.ts';
import type { Gate } from '../gate.ts';
import { abandoned } from '../http/errors.ts';
import { type Receipt, receiptOf } from '../receipt.ts';
import { FetchError, type Order, type Reply, type Transport } from '../transport.ts';
import type { NewCookies } from './cookies.ts';
import { metaOf, retriesFor } from './meta.ts';

export interface ErrandGate extends Pick<Gate, 'settle' | 'redirect' | 'backoffMs'> {
  /** Waits until the request may go, and takes a place in its host's slot. */
  admitInTurn(request: RequestData): Promise<Order>;
  keepCookies(request: RequestData, cookies: NewCookies): void;
}

/** Fetches outside the frontier, doing the retries and redirects that the engine does for the frontier. */
export class ErrandFetcher {
  readonly #gate: ErrandGate;
  readonly #transport: Transport;
  readonly #settings: Settings;
  readonly #queue: PQueue;
  readonly #closing = new AbortController();

  constructor(gate: ErrandGate, transport: Transport, settings: Settings) {
    this.#gate = gate;
    this.#transport = transport;
    this.#settings = settings;
    this.#queue = new PQueue({ concurrency: settings.CONCURRENT_REQUESTS });
    setMaxListeners(0, this.#closing.signal);
  }

  async fetch(first: RequestData): Promise<Reply> {
    let request = first;
    while (true) {
      const mayRetry = (request.retries ?? 0) < retriesFor(request, this.#settings);
      try {
        const { reply, receipt } = await this.#hop(request);
        const isRedirect = receipt.location !== undefined && metaOf(request, 'dontRedirect') !== true;
        if (!isRedirect && !(mayRetry && this.#settings.RETRY_HTTP_CODES.includes(reply.status))) return reply;
        await reply.close?.({ failed: false });
        request = isRedirect ? this.#gate.redirect(request, receipt) : await this.#backOff(request);
      } catch (error) {
        if (!(mayRetry && error instanceof FetchError && error.transient)) throw error;
        request = await this.#backOff(request);
      }
    }
  }

  close(): void {
    this.#closing.abort(abandoned());
  }

  async #hop(request: RequestData): Promise<{ reply: Reply; receipt: Receipt }> {
    this.#closing.signal.throwIfAborted();
    const order = await this.#gate.admitInTurn(request);
    let receipt: Receipt | undefined;
    try {
      return await this.#queue.add(async () => {
        this.#closing.signal.throwIfAborted();
        const startedAt = performance.now();
        const reply = await this.#transport.fetch(order);
        receipt = receiptOf(reply, performance.now() - startedAt);
        return { reply: this.#keepingCookies(request, reply), receipt };
      });
    } finally {
      this.#gate.settle(request, receipt);
    }
  }

  /** A page's cookies are known only once it closes. */
  #keepingCookies(request: RequestData, reply: Reply): Reply {
    const closePage = reply.close?.bind(reply);
    if (!closePage) return reply;
    const close: Reply['close'] = async (ending) => {
      const browserCookies = await closePage(ending);
      this.#gate.keepCookies(request, { browserCookies });
      return browserCookies;
    };
    return { ...reply, close };
  }

  async #backOff(request: RequestData): Promise<RequestData> {
    // Closing cuts the wait short, and the next hop reports it.
    await sleep(this.#gate.backoffMs(request), undefined, { signal: this.#closing.signal }).catch(() => {});
    return { ...request, retries: (request.retries ?? 0) + 1 };
  }
}
