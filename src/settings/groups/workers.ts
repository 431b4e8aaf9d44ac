import type { SettingGroup } from '../group.ts';

export const WORKER_SETTINGS = {
  WORKERS: { type: 'integer', minimum: 0, default: 0, description: 'Threads that run attempts. `--workers` sets it.' },
} as const satisfies SettingGroup;
