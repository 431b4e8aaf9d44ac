import type { Request } from './request.ts';
import type { Response } from './response.ts';

/** What an errback receives. */
export interface Failure {
  /** A short name such as `http-404`, `timeout` or `too-large`. */
  readonly reason: string;
  readonly message: string;
  readonly request: Request;
  /** The response and its status, when the server answered. */
  readonly response?: Response;
  readonly status?: number;
}
