import type { SettingGroup } from '../group.ts';

export const SQL_SETTINGS = {
  SQL_URL: { type: 'string', description: 'The database. Setting it makes SQL a destination.' },
  SQL_TABLE: { type: 'string', description: "The table. Default: the spider's `table`." },
} as const satisfies SettingGroup;
