import { NAMES, type SettingGroup } from '../group.ts';

export const SQL_SETTINGS = {
  SQL_URL: {
    type: 'string',
    description:
      'The database: `sqlite:<path>`, `postgres://`, `mysql://`, `mssql://` or `oracle://`. Setting it makes SQL a destination.',
  },
  SQL_TABLE: { type: 'string', minLength: 1, description: "The table. Default: the spider's `table`." },
  MERGE_KEY: {
    ...NAMES,
    default: [],
    description:
      "Under `upsert`, fields that name a group of rows. A run's rows replace the earlier rows of their group.",
  },
} as const satisfies SettingGroup;
