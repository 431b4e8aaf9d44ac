import type { Gate } from '../../fetch/gate.ts';
import type { Reply } from '../../fetch/transport.ts';
import { Request } from '../../spider/request.ts';
import type { RequestData } from '../../spider/request-data.ts';
import type { Response } from '../../spider/response.ts';
import type { Spider } from '../../spider/spider.ts';
import { responseOf } from '../attempt/attempt.ts';
import { RequestCodec } from '../attempt/request-codec.ts';

/** What a fetch gives. `release` frees a rendered page, and keeps its cookies. */
export interface Fetched {
  readonly response: Response;
  release(): Promise<void>;
}

type Adjust = (request: RequestData) => RequestData;
type Guard = (download: () => Promise<Fetched>) => Promise<Fetched>;

const guards = new WeakMap<Spider, Guard>();

/** Stages get their fetcher before the crawl and its login exist, so the crawl adds its guard afterwards. */
export function guardDownloads(spider: Spider, guard: Guard): void {
  guards.set(spider, guard);
}

/** Fetches outside the frontier, for a login or a stage, under the gate's policies. */
export class SideFetcher {
  readonly #spider: Spider;
  readonly #gate: Gate;
  readonly #codec: RequestCodec;

  constructor(spider: Spider, gate: Gate) {
    this.#spider = spider;
    this.#gate = gate;
    this.#codec = new RequestCodec(spider);
  }

  fetch(target: Request | string, adjust?: Adjust): Promise<Fetched> {
    const download = () => this.fetchUnguarded(target, adjust);
    const guard = target instanceof Request && target.save ? guards.get(this.#spider) : undefined;
    return guard === undefined ? download() : guard(download);
  }

  /** For the login itself, which the guard would wait for. */
  async fetchUnguarded(target: Request | string, adjust: Adjust = (request) => request): Promise<Fetched> {
    const request = typeof target === 'string' ? new Request(target) : target;
    const reply: Reply = await this.#gate.fetch(adjust(this.#codec.encode(request)));
    return { response: responseOf(reply, request), release: async () => void (await reply.close?.({ failed: false })) };
  }
}
