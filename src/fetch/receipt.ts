import type { BrowserCookie, Reply } from './transport.ts';

/** What the coordinator needs to know of a reply. Plain data, and small, as it travels back from workers. */
export interface Receipt {
  readonly status: number;
  readonly latencyMs: number;
  readonly bytes: number;
  /** Set only when the reply is a redirect. */
  readonly location?: string;
  readonly retryAfter?: string;
  readonly setCookies?: readonly string[];
  readonly browserCookies?: readonly BrowserCookie[];
  readonly etag?: string;
  readonly lastModified?: string;
  readonly stored?: boolean;
}

const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);

export function receiptOf({ status, headers, body, stored }: Reply, latencyMs: number): Receipt {
  const setCookie = headers['set-cookie'];
  return {
    status,
    latencyMs,
    bytes: body?.length ?? 0,
    location: locationOf(status, headers),
    retryAfter: first(headers['retry-after']),
    setCookies: typeof setCookie === 'string' ? [setCookie] : setCookie,
    etag: first(headers.etag),
    lastModified: first(headers['last-modified']),
    stored,
  };
}

/** Where a reply redirects to, if it is a redirect. */
export function locationOf(status: number, headers: Reply['headers']): string | undefined {
  return REDIRECT_STATUSES.has(status) ? first(headers.location) : undefined;
}

export function first(header: string | string[] | undefined): string | undefined {
  return Array.isArray(header) ? header[0] : header;
}
