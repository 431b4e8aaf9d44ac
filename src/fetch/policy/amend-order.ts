import type { RequestData } from '../../spider/request-data.ts';
import type { Order } from '../transport.ts';
import { cookiePairsOf, overlayCookies, withOwnCookies } from './cookies.ts';
import { confinedToOrigin } from './headers.ts';

/** A request as the middlewares have left it. Its headers have lower-case names. */
export interface Amendments extends Pick<Order, 'method' | 'headers' | 'body'> {
  readonly cookies: RequestData['cookies'];
  readonly proxy: unknown;
}

/** The gate's order for `request`, with what middlewares have changed. That holds for this hop alone. */
export function amendOrder(order: Order, request: RequestData, amendments: Amendments): Order {
  const { method, body, proxy, cookies = {} } = amendments;
  const added = Object.entries(cookies).filter(([name, value]) => request.cookies?.[name] !== value);
  const cookie = overlayCookies(cookiePairsOf(Object.fromEntries(added)), amendments.headers.cookie?.split(';') ?? []);
  const wanted = added.length > 0 && cookie ? { ...amendments.headers, cookie } : amendments.headers;
  const headers = confinedToOrigin(request, order.headers, wanted);

  const amended = { ...order, method, headers, body, proxy: typeof proxy === 'string' ? proxy : order.proxy };
  if (!order.browser || order.save || !headers.cookie) return amended;
  return { ...amended, cookies: withOwnCookies(order.cookies ?? [], order.url, headers.cookie) };
}
