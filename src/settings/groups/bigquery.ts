import type { SettingGroup } from '../group.ts';

export const BIGQUERY_SETTINGS = {
  BIGQUERY_DATASET: { type: 'string', description: 'The dataset. Setting it makes BigQuery a destination.' },
  BIGQUERY_TABLE: { type: 'string', description: "The table. Default: the spider's `table`." },
} as const satisfies SettingGroup;
