import type { Batch, Destination, DestinationContext, Written } from '../../delivery/destination.ts';
import { rowsOf } from '../table/batch-rows.ts';
import { createTableDestination } from '../table/table-destination.ts';
import { BigQueryStore } from './bigquery-store.ts';
import { faultOfRoute } from './names.ts';

/** What the user has set for items does not hold for crawlpipe's own tables, whose rows must stay open to DML. */
const OWN_TABLE_SETTINGS = {
  BIGQUERY_WRITE_METHOD: 'load',
  BIGQUERY_ADD_SCRAPED_TIME: false,
  BIGQUERY_ADD_SCRAPER_NAME: false,
  BIGQUERY_ADD_SCRAPER_SESSION: false,
  BIGQUERY_FIELDS_TO_SAVE: undefined,
  BIGQUERY_PARTITION_TYPE: 'NONE',
  BIGQUERY_CLUSTER_FIELDS: undefined,
} as const;

/** BigQuery as a destination. Items that ask for an invalid dataset or table are refused, and the others land. */
export async function createBigQueryDestination(context: DestinationContext): Promise<Destination> {
  const destination = createTableDestination(context, new BigQueryStore(context));
  return {
    ...destination,
    write: async (batch) => refusedWhole(batch) ?? destination.write(batch),
    plan: async (batch) => refusedWhole(batch) ?? destination.plan(batch),
    fit: async (batch) => refusedWhole(batch) ?? destination.fit(batch),
    ownTable(name) {
      const own = { ...context, settings: { ...context.settings, ...OWN_TABLE_SETTINGS, BIGQUERY_TABLE: name } };
      return createTableDestination(own, new BigQueryStore(own));
    },
  };
}

function refusedWhole(batch: Batch): Written | undefined {
  const reason = faultOfRoute(batch.route);
  return reason === undefined ? undefined : { refused: rowsOf(batch).map((row) => ({ row, reason })), changes: [] };
}
