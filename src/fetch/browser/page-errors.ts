import { messageOf, UsageError } from '../../errors.ts';
import { FetchError } from '../transport.ts';

/** Chromium's network errors by kind. The first match counts. */
const KINDS = [
  { codes: /CERT|SSL/, reason: 'tls', transient: false },
  { codes: /AUTH/, reason: 'proxy-auth', transient: false },
  { codes: /PROXY|TUNNEL/, reason: 'unreachable', transient: true },
  { codes: /REFUSED|NAME_NOT|NAME_RESOLUTION|UNREACHABLE|DISCONNECTED|SOCKS/, reason: 'unreachable', transient: true },
  { codes: /TIMED_OUT/, reason: 'timeout', transient: true },
  { codes: /LENGTH_MISMATCH|INCOMPLETE/, reason: 'truncated', transient: true },
  { codes: /UNSAFE|BLOCKED|INVALID_URL|DECODING/, reason: 'browser-refused', transient: false },
];

export function networkError(code: string): FetchError {
  const { reason = 'connection', transient = true } = KINDS.find(({ codes }) => codes.test(code)) ?? {};
  return new FetchError(reason, `The browser could not load the page: ${code}.`, { transient });
}

export function crashed(cause?: unknown): FetchError {
  const detail = cause === undefined ? '' : ` (${messageOf(cause).split('\n')[0]})`;
  return new FetchError('browser-crashed', `The browser or its page stopped working${detail}.`, {
    transient: true,
    cause,
  });
}

/** Anything that Playwright throws on its own account means that the page or the browser went away. */
export function asTransportError(error: unknown): FetchError | UsageError {
  return error instanceof FetchError || error instanceof UsageError ? error : crashed(error);
}
