import { fingerprintOf } from '../journal/fingerprint.ts';
import type { Entry } from '../journal/frontier.ts';
import type { Journal } from '../journal/journal.ts';
import type { RequestData } from '../spider/request-data.ts';

/** Notes which page led to a request's, and what that gave if a 304 may stand for it. */
export function saveWay({ connection, frontier }: Journal, { request, parent }: Entry, page?: Buffer): void {
  const from = parent === null ? undefined : frontier.trace(parent)?.request;
  const sql = 'INSERT OR REPLACE INTO pages VALUES (?, ?, ?)';
  connection.run(sql, fingerprintOf(request), from ? fingerprintOf(from) : null, page ?? null);
}

export function isKnownPage({ connection }: Journal, request: RequestData): boolean {
  return connection.get('SELECT 1 FROM pages WHERE fingerprint = ?', fingerprintOf(request)) !== undefined;
}

export function forgetPage({ connection }: Journal, request: RequestData): void {
  connection.run('DELETE FROM pages WHERE fingerprint = ?', fingerprintOf(request));
}
