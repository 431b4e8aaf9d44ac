import type { Page } from 'playwright';

/** A JSON reply that a rendered page fetched. */
export interface JsonReply {
  readonly url: string;
  readonly status: number;
  readonly data: unknown;
}

/** What a browser adds to a response. */
export interface Rendered {
  readonly page: Page;
  readonly jsonReplies: readonly JsonReply[];
}
