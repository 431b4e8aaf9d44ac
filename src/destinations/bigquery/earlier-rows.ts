import { randomUUID } from 'node:crypto';
import type { RunInfo, Target } from '../../delivery/destination.ts';
import type { ColumnCells } from '../../delivery/schema/column.ts';
import { digest } from '../../delivery/schema/names.ts';
import { DAY_MS } from '../../time.ts';
import { columnNamed, endNameOf } from '../table/lifetime-columns.ts';
import { metadataColumns } from '../table/metadata-columns.ts';
import { TableReader } from '../table/table-reader.ts';
import type { EarlierRows } from '../table/table-store.ts';
import { columnOf } from './columns.ts';
import { runJob } from './jobs.ts';
import { allRowsOf, partitionRange } from './partitions.ts';
import { runQuery } from './query.ts';
import { fieldsOf, type TableReference, type TableResource } from './resources.ts';
import type { Session } from './session.ts';
import { literal, quote, quoteTable, timeLiteral } from './statements.ts';

/** As long as a SQL ledger keeps a run's notes. */
const OUTDATED_GROUPS_LIFE_MS = 90 * DAY_MS;
const KEYS_PER_SCAN = 10_000;

export function readerOf({ api }: Session, table: TableReference, resource: TableResource | undefined): TableReader {
  const select = async (sql: string) => (await runQuery(api, sql)).rows;
  return new TableReader({
    name: allRowsOf(table, resource),
    columns: fieldsOf(resource).map(columnOf),
    quote,
    literal,
    select,
    keysPerScan: KEYS_PER_SCAN,
  });
}

export async function hasOnlyOwnRows(session: Session, table: TableReference, resource: TableResource) {
  const reader = readerOf(session, table, resource);
  // The table's own count has the rows that a policy hides from a query, and lacks freshly streamed ones.
  const allRows = Math.max((await reader.contents()).rows, Number(resource.numRows ?? 0));
  return (await reader.contents(reader.ownRows(session.spider.name))).rows >= allRows;
}

function isEmpty({ numRows, streamingBuffer }: TableResource): boolean {
  return numRows === '0' && !streamingBuffer;
}

/** The indexes of the keys that appends have left in the table more than once. */
export async function repeatedAmong(
  session: Session,
  table: TableReference,
  resource: TableResource,
  key: readonly ColumnCells[],
): Promise<number[]> {
  if (key.length === 0 || isEmpty(resource)) return [];
  const partitions = partitionRange(resource, key);
  const areRepeated = await readerOf(session, table, resource).areRepeated(key, partitions ? [partitions] : []);
  return areRepeated.flatMap((isRepeated, index) => (isRepeated ? index : []));
}

/** There is no ledger here: a run has begun a group if the group has a row with the run's id. */
export function earlierRowsOf(
  session: Session,
  table: TableReference,
  resource: TableResource,
  run: RunInfo,
  target?: Target,
): EarlierRows {
  const reader = readerOf(session, table, resource);
  const ownRows = reader.ownRows(session.spider.name);
  const time = reader.time?.kind === 'timestamp' ? quote(reader.time.name) : undefined;
  const [idColumn] = metadataColumns(fieldsOf(resource).map(columnOf), 'scraper_session_id');
  const id = idColumn && quote(idColumn.name);
  // Rows without an id are the run's if they were fetched since its start.
  const isRecent = time ? `${time} >= ${timeLiteral(run.startedAt.getTime())}` : '1 = 0';
  const isOfRun = id ? `(${id} = ${literal(run.id)} OR (${id} IS NULL AND ${isRecent}))` : isRecent;
  // Tables are partitioned by this time, so a live crawl reads next to nothing.
  const after = (ms?: number) => (time && ms !== undefined ? [`${time} > ${timeLiteral(ms)}`] : []);
  // A row of any age may have been marked as removed since.
  const alsoTime = target && columnNamed(reader.columns, endNameOf(target));
  const afterOrMarked = (ms: number) =>
    after(ms).map((isLater) => (alsoTime ? `(${isLater} OR ${quote(alsoTime.name)} IS NOT NULL)` : isLater));

  return {
    newestMs: async () => (reader.time && !isEmpty(resource) ? Infinity : -Infinity),
    async statesOf(key, hashes) {
      if (isEmpty(resource)) return hashes.map(() => undefined);
      const outdated = await readOutdatedGroups(session, table, run);
      const matches = await reader.lookUp(key, { where: [ownRows, isOfRun], isGroup: true });
      return hashes.map((hash, index) => {
        if (outdated.has(hash)) return 'outdated';
        return matches[index]?.rows ? 'begun' : undefined;
      });
    },
    inGroups: (key, afterMs) => reader.lookUp(key, { where: [ownRows, ...after(afterMs)], isGroup: true }),
    withKeys: (key, afterMs) => reader.lookUp(key, { where: afterOrMarked(afterMs), alsoTime }),
  };
}

/** A group that is left out leaves no trace in its table, so the run notes it in a small one beside it. */
export async function noteOutdatedGroups(
  session: Session,
  table: TableReference,
  run: RunInfo,
  hashes: readonly string[],
) {
  if (hashes.length === 0) return;
  const { api, catalog } = session;
  const destinationTable = outdatedGroupsOf(table, run);
  const load = {
    destinationTable,
    sourceFormat: 'NEWLINE_DELIMITED_JSON',
    createDisposition: 'CREATE_IF_NEEDED',
    writeDisposition: 'WRITE_APPEND',
    schema: { fields: [{ name: 'group_hash', type: 'STRING' }] },
  };
  const data = Buffer.from(hashes.map((hash) => `${JSON.stringify({ group_hash: hash })}\n`).join(''));
  const location = await catalog.locationOf(table);
  await runJob(api, { jobId: `crawlpipe_outdated_${randomUUID()}`, location, configuration: { load }, data });
  await catalog.patchTable(destinationTable, { expirationTime: String(Date.now() + OUTDATED_GROUPS_LIFE_MS) });
}

async function readOutdatedGroups(
  { api, catalog }: Session,
  table: TableReference,
  run: RunInfo,
): Promise<Set<unknown>> {
  const notes = outdatedGroupsOf(table, run);
  if (!(await catalog.findTable(notes))) return new Set();
  return new Set((await runQuery(api, `SELECT group_hash FROM ${quoteTable(notes)}`)).rows.flat());
}

function outdatedGroupsOf(table: TableReference, run: RunInfo): TableReference {
  return { ...table, tableId: `_crawlpipe_outdated_${digest(`${run.id} ${table.tableId}`, 24)}` };
}
