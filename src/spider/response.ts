import type { Rendered } from './rendered.ts';
import { Request } from './request.ts';

/** Names are lower case. A header that came several times is a list. */
export type RawHeaders = Readonly<Record<string, string | string[] | undefined>>;

export interface ResponseOptions {
  url: string;
  status?: number;
  headers?: RawHeaders;
  /** Text is taken as it is; bytes are decoded by their charset. */
  body?: Uint8Array | string;
  /** The file that holds the body, when it is on disk. It is read only if `body` or `text` is asked for. */
  path?: string;
  request?: Request;
  rendered?: Rendered;
}

export class Response {
  readonly url: string;
  readonly status: number;
  readonly request: Request;

  constructor(options: ResponseOptions) {
    this.url = options.url;
    this.status = options.status ?? 200;
    this.request = options.request ?? new Request(options.url);
  }
}
