import type { ColumnCells } from '../../delivery/schema/column.ts';
import { DAY_MS } from '../../time.ts';
import type { Load } from '../table/table-store.ts';
import { columnOf, isTagged } from './columns.ts';
import { readerOf } from './earlier-rows.ts';
import { unless } from './failures.ts';
import { type FinishedJob, JobFailure } from './jobs.ts';
import type { LoadAttempt } from './load-rows.ts';
import { partitionFilter } from './partitions.ts';
import { type Field, fieldsOf, type TableReference, type TableResource } from './resources.ts';
import { readersOfAllRows, showOnlyTo } from './row-policies.ts';
import type { Session } from './session.ts';
import { CLEARS, type Merge, REPEATS, STEP, TARGET_ALIAS } from './statements.ts';
import { runLocked } from './table-lock.ts';

const STAGING_LIFE_MS = DAY_MS;
const MARKS = [
  { name: CLEARS, type: 'BOOLEAN' },
  { name: REPEATS, type: 'BOOLEAN' },
  { name: STEP, type: 'STRING' },
];

/** The SQL that changes the target from the table with the rows. */
export type StatementsOf = (merge: Merge, load: Load) => string[];

interface Upsert {
  readonly load: Load;
  readonly target: TableReference;
  readonly resource: TableResource;
  readonly location: string | undefined;
  readonly statementsOf: StatementsOf;
}

/** Loads the rows into a table of their own and merges that. */
export async function mergeRows(session: Session, upsert: Upsert, attempt: LoadAttempt): Promise<void> {
  const { load, target, resource, location, statementsOf } = upsert;
  const { catalog } = session;
  const source = { ...target, tableId: `_${attempt.name}` };
  const fields = mergedFields(upsert);
  const marks = MARKS.filter(({ name }) => namesOf(load.columns).includes(name));
  const reader = readerOf(session, target, resource);
  const staged = await stageRows(session, upsert, { source, fields: [...fields.map(bare), ...marks] }, attempt);

  const merge = {
    target,
    source,
    columns: fields.map(({ name }) => name ?? ''),
    itemKey: namesOf(load.itemKey),
    mergeKey: namesOf(load.mergeKey),
    hasRepeats: marks.some(({ name }) => name === REPEATS),
    ownRows: reader.ownRows(session.spider.name, TARGET_ALIAS),
    keyPartitions: partitionFilter(resource, TARGET_ALIAS, load.itemKey),
    groupPartitions: partitionFilter(resource, TARGET_ALIAS, load.mergeKey),
    timeName: load.times && reader.time?.name,
  };
  const statements = statementsOf(merge, load);
  try {
    await runLocked(session, { target, resource, location, jobId: `${attempt.name}_merge`, statements });
  } catch (error) {
    if (!(error instanceof JobFailure)) throw error;
    error.isOld ||= staged.isOld;
    await catalog.dropTable(source);
    throw error;
  }
  await catalog.dropTable(source);
}

/**
 * No empty table may stand in for one that has expired by the time of a resume, as merging it would lose the rows.
 * Without the table the merge fails, unless it has run already, and the next attempt loads again.
 */
async function stageRows(
  { api, catalog }: Session,
  { target, resource }: Upsert,
  { source, fields }: { source: TableReference; fields: Field[] },
  attempt: LoadAttempt,
): Promise<FinishedJob> {
  const { encryptionConfiguration } = resource;
  const expirationTime = String(Date.now() + STAGING_LIFE_MS);
  const load = { destinationTable: source, destinationEncryptionConfiguration: encryptionConfiguration };
  const readers = await readersOfAllRows(api, { reference: target, resource });
  if (!readers && !fields.some(isTagged)) {
    const staged = await attempt.upload({ ...load, createDisposition: 'CREATE_IF_NEEDED', schema: { fields } });
    await unless(404, catalog.patchTable(source, { expirationTime }));
    return staged;
  }

  await unless(409, catalog.createTable(source, { schema: { fields }, encryptionConfiguration, expirationTime }));
  if (readers) await showOnlyTo(api, source, readers);
  const staged = await attempt.upload({ ...load, createDisposition: 'CREATE_NEVER' });
  if (staged.isOld && !Number((await catalog.findTable(source))?.numRows)) await catalog.dropTable(source);
  return staged;
}

/** The last item wins whole, so our columns that it lacks are emptied. The user's own are left as they are. */
function mergedFields({ resource, load }: Upsert): Field[] {
  const filled = new Set(namesOf(load.columns));
  return fieldsOf(resource).filter((field) => filled.has(field.name ?? '') || columnOf(field).madeBy === 'crawlpipe');
}

function bare({ name, type, mode, policyTags, dataPolicies, fields }: Field): Field {
  return { name, type, mode, policyTags, dataPolicies, fields: fields?.map(bare) };
}

function namesOf(columns: readonly ColumnCells[]): string[] {
  return columns.map(({ column }) => column.name);
}
