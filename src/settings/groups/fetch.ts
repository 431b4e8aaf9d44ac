import { VERSION } from '../../version.ts';
import type { SettingGroup } from '../group.ts';

export const FETCH_SETTINGS = {
  CONCURRENT_REQUESTS_PER_DOMAIN: {
    type: 'integer',
    minimum: 1,
    default: 8,
    description: 'Requests under way at once to one host.',
  },
  DOWNLOAD_DELAY: { type: 'number', minimum: 0, default: 0, description: 'Seconds between requests to one host.' },
  DOWNLOAD_TIMEOUT: { type: 'number', exclusiveMinimum: 0, default: 60, description: 'Seconds for one download.' },
  DOWNLOAD_MAXSIZE: {
    type: 'integer',
    minimum: 0,
    default: 64 * 1024 * 1024,
    description: 'Bytes of one decoded body, at most. 0 is no limit.',
  },
  RETRY_TIMES: { type: 'integer', minimum: 0, default: 3, description: 'Further tries after a passing failure.' },
  ROBOTSTXT_OBEY: { type: 'boolean', default: true, description: 'Obey robots.txt.' },
  USER_AGENT: { type: 'string', default: `crawlpipe/${VERSION}`, description: 'The `User-Agent` header.' },
} as const satisfies SettingGroup;
