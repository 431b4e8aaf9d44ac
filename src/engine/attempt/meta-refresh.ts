import type { Reply } from '../../fetch/transport.ts';
import { withoutFragment } from '../../spider/links.ts';
import type { Response } from '../../spider/response.ts';

const SEARCHED_BYTES = 4096;

/** Scrapy's limit. A page that waits longer is meant to be read first. */
const MAX_DELAY_SECS = 100;

const HINT = /http-equiv\s*=\s*["']?refresh/i;
const CONTENT = '//meta[translate(@http-equiv, "REFSH", "refsh") = "refresh"][not(ancestor::noscript)]/@content';
const DELAY_AND_URL = /^\s*([\d.]+)[\s;,]+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))/is;

/** The other page that an HTML reply sends its reader to. A browser has followed that already. */
export function refreshTargetOf({ body, status, rendered }: Reply, response: Response): string | undefined {
  if (status !== 200 || body === undefined || rendered !== undefined) return undefined;
  if (!HINT.test(response.body.toString('latin1', 0, SEARCHED_BYTES))) return undefined;
  if (!/html/i.test(response.headers.get('content-type') ?? 'html')) return undefined;

  const [, delaySecs, ...spellings] = DELAY_AND_URL.exec(response.xpath(CONTENT).get() ?? '') ?? [];
  const href = spellings.join('').trim();
  const target = href !== '' && Number(delaySecs) <= MAX_DELAY_SECS ? URL.parse(href, response.baseUrl) : null;
  if (target === null || !/^https?:$/.test(target.protocol)) return undefined;
  return withoutFragment(target.href) === withoutFragment(response.url) ? undefined : target.href;
}
