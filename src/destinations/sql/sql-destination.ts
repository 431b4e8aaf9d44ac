import type { DestinationContext } from '../../delivery/destination.ts';
import type { WithForeignKeys } from '../../delivery/foreign-keys.ts';
import { createTableDestination } from '../table/table-destination.ts';
import { dialectFor } from './dialects.ts';
import { SqlStore } from './sql-store.ts';

/** The destination for a `SQL_URL`. It connects to nothing yet. `database` names it in its `place`, if not its label. */
export async function createSqlDestination(
  context: DestinationContext,
  url: string,
  database?: string,
): Promise<WithForeignKeys> {
  const { settings, spider } = context;
  const names = { spiderName: spider.name, defaultTable: settings.SQL_TABLE ?? spider.table, database };
  const dialect = await dialectFor(url.trim());
  const store = new SqlStore(dialect, names);
  return {
    ...createTableDestination(context, store),
    parentsOf: (route, others) => store.parentsOf(route, others),
    isStageOvertaken: (route, run) => store.isStageOvertaken(route, run),
    ownTable: (defaultTable) =>
      createTableDestination(context, new SqlStore(dialect, { ...names, defaultTable, isOwnTable: true })),
  };
}
