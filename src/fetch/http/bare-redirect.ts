import { locationOf } from '../receipt.ts';
import { FetchError, type Reply } from '../transport.ts';

const DAMAGE = new Set(['bad-encoding', 'truncated']);

/** A redirect needs no body, so one whose body is damaged stands without it. Undefined for any other failure. */
export function bareRedirect(head: Pick<Reply, 'url' | 'status' | 'headers'>, error: unknown): Reply | undefined {
  const isDamage = error instanceof FetchError && DAMAGE.has(error.reason);
  return isDamage && locationOf(head.status, head.headers) !== undefined
    ? { ...head, body: Buffer.alloc(0) }
    : undefined;
}
