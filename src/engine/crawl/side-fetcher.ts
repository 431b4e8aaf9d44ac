import type { Gate } from '../../fetch/gate.ts';
import type { Reply } from '../../fetch/transport.ts';
import { Request } from '../../spider/request.ts';
import type { RequestData } from '../../spider/request-data.ts';
import type { Response } from '../../spider/response.ts';
import type { Spider } from '../../spider/spider.ts';
import { responseOf } from '../attempt/attempt.ts';
import { RequestCodec } from '../attempt/request-codec.ts';

/** Fetches outside the frontier, for a login or a stage, under the gate's policies. */
export class SideFetcher {
  readonly #gate: Gate;
  readonly #codec: RequestCodec;

  constructor(spider: Spider, gate: Gate) {
    this.#gate = gate;
    this.#codec = new RequestCodec(spider);
  }

  /** `release` frees a rendered page, and keeps its cookies. */
  async fetch(target: Request | string, adjust = (request: RequestData) => request) {
    const request = typeof target === 'string' ? new Request(target) : target;
    const reply: Reply = await this.#gate.fetch(adjust(this.#codec.encode(request)));
    const response: Response = responseOf(reply, request);
    return { response, release: async () => void (await reply.close?.({ failed: false })) };
  }
}
