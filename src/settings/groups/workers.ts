import type { SettingGroup } from '../group.ts';

export const WORKER_SETTINGS = {
  WORKERS: {
    type: 'integer',
    minimum: 0,
    maximum: 256,
    default: 0,
    description: 'Threads that fetch and parse, beside the one that coordinates. `--workers` sets it.',
  },
  QUEUE_URL: {
    type: 'string',
    description: 'A `redis://` or `rediss://` URL. With it, `crawl worker` processes fetch and parse.',
  },
} as const satisfies SettingGroup;
