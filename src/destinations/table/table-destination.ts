import {
  type Batch,
  type Destination,
  type DestinationContext,
  DestinationError,
  type Removal,
  type Route,
  type RunInfo,
  type Target,
  type Written,
} from '../../delivery/destination.ts';
import { type Column, isAmong } from '../../delivery/schema/column.ts';
import { type RowSet, rowSetOf } from '../../delivery/schema/split-fields.ts';
import { storedSchema } from '../../delivery/schema/stored-schema.ts';
import type { Row } from '../../item/item.ts';
import { UnseenFields } from '../unseen-fields.ts';
import { rowSetIn, rowsOf } from './batch-rows.ts';
import { compareVersions, countVersions, hasVersions } from './compare-versions.ts';
import { correctColumns } from './correct-columns.ts';
import { NO_KEYS, readCurrentKeys } from './current-keys.ts';
import { describeChange } from './describe-change.ts';
import { countDeletable, fitGroups } from './groups.ts';
import { type LoadRules, type PreparedLoad, prepareLoad } from './prepare-load.ts';
import { batchOfRemoval, prepareRemoval } from './prepare-removal.ts';
import { screenLoad } from './screen-load.ts';
import type { Load, Loaded, Table, TableChange, TableStore } from './table-store.ts';

type TableDestination = Destination & Required<Pick<Destination, 'fit'>>;

/** Makes a destination of a store, by adding all that table destinations have in common. */
export function createTableDestination(context: DestinationContext, store: TableStore): TableDestination {
  const unseen = new UnseenFields(store.fields);
  const spiderName = context.spider.name;
  const withoutHistory = new Set<string>();

  function rulesFor(batch: Batch): LoadRules {
    const isUpsert = batch.mode === 'upsert';
    return {
      capabilities: store.capabilitiesFor?.(batch) ?? store.capabilities,
      metadata: store.metadataFor(batch),
      spiderName,
      schema: storedSchema(batch.schema, store.fields),
      itemKey: isUpsert || batch.mode === 'history' ? batch.key : [],
      mergeKey: isUpsert ? batch.mergeKey : [],
    };
  }

  /** The spider's own table is looked at before the run, but one that items name is known only by its first batch. */
  async function refuseToBreakHistory({ mode, route }: Batch): Promise<void> {
    const label = store.labelOf(route);
    if (mode === 'history' || Object.keys(route).length === 0 || withoutHistory.has(label)) return;
    const isHistory = await keepsHistory(route).catch((error) => {
      // An account that only appends may have no right to read.
      if (error instanceof DestinationError && error.transient) throw error;
    });
    if (isHistory) {
      throw new DestinationError(
        `${label} keeps history, which another write mode would damage. Set WRITE_MODE to history, and start a new ` +
          'run with --set-aside. To stop keeping history, drop the column version_hash.',
      );
    }
    withoutHistory.add(label);
  }

  async function write(batch: Batch): Promise<Written> {
    await refuseToBreakHistory(batch);
    const stored = storedRows(batch, store.fields, unseen);
    return store.withTable(batch, 'write', async (table) => {
      const prepared = await prepareFor(table, batch, stored, rulesFor(batch));
      const changes = describeChange(table.label, table.columns, prepared.columns);
      if (changes.length > 0) {
        await batch.announce?.(changes);
        await table.alter(changeOf(table, prepared));
      }
      return writtenOf(batch, table, prepared, changes, await table.load(prepared.load));
    });
  }

  async function plan(batch: Batch): Promise<Written> {
    await refuseToBreakHistory(batch);
    return rehearse(batch, (table, load) => forecast(batch, table, load));
  }

  function rehearse(batch: Batch, load: (table: Table, load: Load) => Promise<Loaded>): Promise<Written> {
    const stored = storedRows(batch, store.fields, unseen);
    return store.withTable(batch, 'plan', async (table) => {
      const prepared = await prepareFor(table, batch, stored, rulesFor(batch));
      const changes = describeChange(table.label, table.columns, prepared.columns);
      return writtenOf(batch, table, prepared, changes, await load(table, prepared.load));
    });
  }

  async function forecast({ mode }: Batch, { reader, earlier }: Table, load: Load): Promise<Loaded> {
    if (mode !== 'history')
      return { refused: [], outdated: earlier ? (await screenLoad(load, earlier)).outdated.size : 0 };
    const { steps, outdated } = await compareVersions(load, reader, spiderName);
    return { refused: [], outdated, versions: countVersions(load, steps, []) };
  }

  async function currentKeys(target: Target, since?: Date) {
    const question = { target, since, spiderName, capabilities: store.capabilities };
    return (await store.withReader(target.route, (reader) => readCurrentKeys(reader, question))) ?? NO_KEYS;
  }

  async function keepsHistory(route: Route): Promise<boolean> {
    return (await store.withReader(route, (reader) => hasVersions(reader, spiderName))) ?? false;
  }

  function remove(removal: Removal): Promise<number> {
    return store.withTable(batchOfRemoval(removal), 'write', async (table) => {
      if (!table.reader) return 0;
      const { load, columns, spared } = await prepareRemoval(removal, table.reader, {
        spiderName,
        capabilities: store.capabilities,
      });
      if (load.positions.length === 0) return spared;
      const added = columns.slice(table.reader.columns.length);
      if (added.length > 0) await table.alter({ columns, added, widened: [], keyNames: [] });
      await table.remove(load);
      return spared;
    });
  }

  async function countGroups({ route, mergeKey }: Target, run: RunInfo, groups: readonly Row[]): Promise<number[]> {
    const counts = await store.withEarlierRows(route, run, async (earlier, columns) => {
      const key = fitGroups(groups, mergeKey, columns, store.capabilities);
      return key && countDeletable(earlier, key);
    });
    return counts ?? groups.map(() => 0);
  }

  function close(): Promise<void> {
    for (const warning of unseen.warnings(`The list of fields for ${store.label}`)) context.logger.warning(warning);
    return store.close();
  }

  return {
    label: store.label,
    capabilities: { place: store.place, hasTables: true, billsQueries: store.billsQueries, fields: store.fields },
    batchingFor: (mode) => store.batchingFor(mode),
    routeOf: (row) => store.routeOf(row),
    labelOf: (route) => store.labelOf(route),
    open: (targets) => store.open(targets),
    write,
    plan,
    fit: async (batch) => rehearse(batch, async () => ({ refused: [], outdated: 0 })),
    finish: (finish) => store.finish(finish),
    hasTable: store.hasTable?.bind(store),
    inspect: store.inspect?.bind(store),
    keepsHistory,
    countGroups,
    currentKeys,
    remove,
    query: store.query?.bind(store),
    close,
  };
}

function writtenOf(batch: Batch, table: Table, prepared: PreparedLoad, changes: string[], loaded: Loaded): Written {
  const rows = rowSetIn(batch);
  const refused = [...prepared.refused, ...loaded.refused].sort((a, b) => a.position - b.position);
  const outdated = prepared.outdated + loaded.outdated;
  return {
    refused: refused.map(({ position, reason }) => ({ row: rows.at(position) as Row, reason })),
    changes: [...changes, ...prepared.notes.map((note) => `${table.label}: ${note}`)],
    ...(Object.keys(prepared.displaced).length > 0 && { displaced: prepared.displaced }),
    ...(outdated > 0 && { outdated }),
    ...(loaded.versions && { versions: loaded.versions }),
  };
}

type Prepared = PreparedLoad & Pick<TableChange, 'retyped'>;

/** Asks the table about a widening only once the rows call for it, as the answer may take a scan. */
async function prepareFor(table: Table, batch: Batch, rows: RowSet, rules: LoadRules): Promise<Prepared> {
  const corrections = batch.mode === 'replace' ? await correctColumns(table, rules) : undefined;
  const existing = (corrections?.columns ?? table.columns ?? []).map(withFixedFields);
  const prepared = prepareLoad(batch, rows, existing, rules);

  let mustRefit = false;
  for (const [index, column] of existing.entries()) {
    if (prepared.columns[index]?.kind === column.kind || (await table.canWiden(column))) continue;
    existing[index] = { ...column, fixed: true };
    mustRefit = true;
  }
  const final = mustRefit ? prepareLoad(batch, rows, existing, rules) : prepared;
  return corrections
    ? { ...final, retyped: corrections.retyped, notes: [...corrections.notes, ...final.notes] }
    : final;
}

// No store can widen a column inside a record.
function withFixedFields(column: Column): Column {
  if (!column.fields) return column;
  return { ...column, fields: column.fields.map((field) => ({ ...withFixedFields(field), fixed: true })) };
}

function changeOf(table: Table, { columns, load, timeName, retyped = [] }: Prepared): TableChange {
  const existing = table.columns ?? [];
  const isWidened = (column: Column, index: number) =>
    column.kind !== existing[index]?.kind && !isAmong(retyped, column);
  return {
    columns,
    added: columns.slice(existing.length),
    widened: columns.slice(0, existing.length).filter(isWidened),
    retyped,
    keyNames: [...load.itemKey, ...load.mergeKey].map(({ column }) => column.name),
    timeName,
  };
}

function storedRows(batch: Batch, fields: readonly string[] | undefined, unseen: UnseenFields): RowSet {
  if (!fields) return rowSetIn(batch);
  const rows = rowsOf(batch);
  unseen.see(rows);
  const isStored = ([name]: [string, unknown]) => fields.includes(name);
  return rowSetOf(rows.map((row) => Object.fromEntries(Object.entries(row).filter(isStored))));
}
