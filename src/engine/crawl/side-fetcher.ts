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

/** Runs a download to a file, and may repeat it after a new login. */
export type Guard = (download: () => Promise<Fetched>) => Promise<Fetched>;

/** Fetches outside the frontier, for a login or a stage, under the gate's policies. */
export class SideFetcher {
  readonly #gate: Gate;
  readonly #codec: RequestCodec;
  readonly #guard: Guard | undefined;

  constructor(spider: Spider, gate: Gate, guard?: Guard) {
    this.#gate = gate;
    this.#codec = new RequestCodec(spider);
    this.#guard = guard;
  }

  fetch(target: Request | string, adjust: Adjust = (request) => request): Promise<Fetched> {
    const download = () => this.#download(target, adjust);
    return this.#guard && target instanceof Request && target.save ? this.#guard(download) : download();
  }

  async #download(target: Request | string, adjust: Adjust): Promise<Fetched> {
    const request = typeof target === 'string' ? new Request(target) : target;
    const reply: Reply = await this.#gate.fetch(adjust(this.#codec.encode(request)));
    return { response: responseOf(reply, request), release: async () => void (await reply.close?.({ failed: false })) };
  }
}
