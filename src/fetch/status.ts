import { STATUS_CODES } from 'node:http';
import type { Settings } from '../settings/schema.ts';
import type { Problem } from './transport.ts';

export function problemOfStatus(status: number, settings: Settings): Problem {
  return {
    reason: `http-${status}`,
    message: `HTTP ${status} ${STATUS_CODES[status] ?? ''}`.trim(),
    transient: settings.RETRY_HTTP_CODES.includes(status),
    status,
  };
}
