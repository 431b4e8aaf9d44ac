import { LOG_LEVELS } from '../../log/logger.ts';
import { CHAIN, NAMES, type SettingGroup } from '../group.ts';

const LIMIT = { type: 'integer', minimum: 0, default: 0 } as const;

export const CRAWL_SETTINGS = {
  STORAGE_DIR: { type: 'string', default: 'storage', description: 'Folder for journals, `items.db` and reports.' },
  ITEM_PIPELINES: { ...CHAIN, description: 'Stages by key. Low numbers run first; `null` removes one.' },
  DOWNLOADER_MIDDLEWARES: { ...CHAIN, description: 'Middlewares by key, configured like `ITEM_PIPELINES`.' },
  CONCURRENT_REQUESTS: { type: 'integer', minimum: 1, default: 32, description: 'Requests under way at once.' },
  CONCURRENT_ITEMS: {
    type: 'integer',
    minimum: 1,
    default: 16,
    description: 'Items inside asynchronous stages at once. Items of one response go one after another.',
  },
  CALLBACK_TIMEOUT: {
    type: 'number',
    exclusiveMinimum: 0,
    description: 'Seconds that a callback may go without yielding or finishing. Default: `DOWNLOAD_TIMEOUT`.',
  },
  DEPTH_LIMIT: { ...LIMIT, description: 'Links followed from a start request, at most. 0 is no limit.' },
  CLOSESPIDER_ITEMCOUNT: { ...LIMIT, description: 'Stop after exactly this many exported items. `--limit` sets it.' },
  CLOSESPIDER_PAGECOUNT: { ...LIMIT, description: 'Stop after exactly this many pages.' },
  CLOSESPIDER_ERRORCOUNT: { ...LIMIT, description: 'Stop after this many failed requests.' },
  CLOSESPIDER_TIMEOUT: { type: 'number', minimum: 0, default: 0, description: 'Stop after this many seconds.' },
  WRITE_MODE: {
    type: 'string',
    enum: ['append', 'upsert', 'replace'],
    default: 'append',
    description: 'How rows enter a table.',
  },
  ITEM_KEY: { ...NAMES, default: [], description: 'The fields that identify an item.' },
  LOG_LEVEL: { type: 'string', enum: LOG_LEVELS, default: 'INFO', description: 'The least level that is logged.' },
  LOG_FILE: { type: 'string', description: 'A file that gets the log too, with timestamps.' },
} as const satisfies SettingGroup;
