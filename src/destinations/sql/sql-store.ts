import {
  type Batch,
  type Batching,
  type Contents,
  DestinationError,
  type Finish,
  type QueryResult,
  type Route,
  type RunInfo,
  type Target,
} from '../../delivery/destination.ts';
import type { Capabilities, Column } from '../../delivery/schema/column.ts';
import { findByName, matchName, storableName } from '../../delivery/schema/names.ts';
import type { Row } from '../../item/item.ts';
import { expandQuery } from '../table/query-template.ts';
import type { TableReader } from '../table/table-reader.ts';
import { type EarlierRows, type Metadata, OUR_TABLES, type Table, type TableStore } from '../table/table-store.ts';
import type { SqlDialect, SqlTable } from './dialect.ts';
import { earlierRowsOf, readGroupStates, scopeOf } from './earlier-rows.ts';
import { Ledger } from './ledger.ts';
import { loadOnce } from './load-once.ts';
import { ManagedTable, tableTag } from './managed-table.ts';
import { removeRows } from './remove-rows.ts';
import { Retyping } from './retyping.ts';
import type { SqlSession } from './sql-session.ts';
import { SqlSessions } from './sql-sessions.ts';
import { Staging } from './staging.ts';

const BATCHING: Batching = {
  maxRows: 20_000,
  maxBytes: 8 * 1024 * 1024,
  maxWaitSecs: 2,
  concurrency: 1,
  // Rows wait on disk, and the crawl need not stand still while a thread writes them.
  maxBatchesBehind: 200,
};

const ADVICE_ON_OPENING = ' Check SQL_URL, and that the database exists and can be reached.';

interface Names {
  readonly spiderName: string;
  readonly defaultTable: string;
  /** What stands for the database in `place`. Default: its label. */
  readonly database?: string;
  /** The default table is one of crawlpipe's own, which no item may name. */
  readonly isOwnTable?: boolean;
}

/** Tables in one SQL database. Each batch is one transaction under its table's lock, with its ledger entry. */
export class SqlStore implements TableStore {
  readonly label: string;
  readonly capabilities: Capabilities;
  readonly place: string;
  readonly #spiderName: string;
  readonly #dialect: SqlDialect;
  readonly #defaultTable: string;
  readonly #isOwnTable: boolean;
  readonly #sessions: SqlSessions;

  constructor(dialect: SqlDialect, { spiderName, defaultTable, database = dialect.label, isOwnTable = false }: Names) {
    this.place = `${database}, table ${defaultTable}`;
    this.#spiderName = spiderName;
    this.label = dialect.label;
    this.capabilities = dialect.capabilities;
    this.#dialect = dialect;
    this.#sessions = new SqlSessions(dialect);
    this.#defaultTable = defaultTable;
    this.#isOwnTable = isOwnTable;
  }

  metadataFor(): Metadata {
    return { time: !this.#isOwnTable, name: !this.#isOwnTable, session: false };
  }

  batchingFor(): Batching {
    return BATCHING;
  }

  labelOf(route: Route): string {
    return `${this.label}, table ${this.#nameOf(route)}`;
  }

  routeOf(row: Row): Route | undefined {
    const table = String(row.SQL_TABLE || row.BIGQUERY_TABLE || this.#defaultTable);
    return table === this.#defaultTable ? undefined : { table };
  }

  async open(): Promise<void> {
    await this.#sessions.read(({ connection }) => connection.describe(this.#nameOf({})), ADVICE_ON_OPENING);
  }

  withTable<Result>(batch: Batch, purpose: 'write' | 'plan', work: (table: Table) => Promise<Result>): Promise<Result> {
    if (purpose === 'plan') {
      return this.#looking(batch.route, batch.run, batch, (target, earlier, session) =>
        work({ ...this.#tableOf(session, batch, target, target), earlier }),
      );
    }
    return this.#writing(this.#nameOf(batch.route), async (session, target) => {
      const isStaged = batch.mode === 'replace';
      const table = isStaged ? await new Staging(session, target, batch.run, this.#spiderName).table() : target;
      return work(this.#tableOf(session, batch, target, table));
    });
  }

  withReader<Result>(route: Route, work: (reader: TableReader) => Promise<Result>): Promise<Result | undefined> {
    return this.#sessions.read(async (session) => {
      const table = await ManagedTable.find(session, this.#nameOf(route), await new Ledger(session).exists());
      return table.columns && work(table.reader);
    });
  }

  withEarlierRows<Result>(
    route: Route,
    run: RunInfo,
    work: (earlier: EarlierRows, columns: readonly Column[]) => Promise<Result>,
  ): Promise<Result | undefined> {
    return this.#looking(route, run, undefined, async ({ columns = [] }, earlier) => earlier && work(earlier, columns));
  }

  async finish({ mode, route, run, hasBatches }: Finish): Promise<void> {
    if (mode !== 'replace') return;
    await this.#writing(this.#nameOf(route), async (session, target) => {
      const staging = new Staging(session, target, run, this.#spiderName);
      if (!hasBatches && target.columns) await staging.table();
      await staging.swap();
    });
  }

  isStageOvertaken(route: Route, run: RunInfo): Promise<boolean> {
    return this.#looking(route, run, undefined, (target, _, session) =>
      new Staging(session, target, run, this.#spiderName).isOvertaken(),
    );
  }

  hasTable(route: Route): Promise<boolean> {
    return this.#sessions.read(
      async ({ connection }) => (await connection.describe(this.#nameOf(route))) !== undefined,
    );
  }

  async parentsOf(route: Route, others: readonly Route[]): Promise<Route[]> {
    const { parentsQuery } = this.#dialect;
    if (parentsQuery === undefined) return [];
    return this.#sessions.read(async ({ connection }) => {
      const table = await connection.describe(this.#nameOf(route));
      const names = table ? (await connection.query(parentsQuery, [table.name])).rows.map(String) : [];
      return others.filter((other) => matchName(names, this.#nameOf(other)) !== undefined);
    });
  }

  inspect(route: Route): Promise<Contents | undefined> {
    return this.#sessions.read(async (session) => {
      const { columns, reader } = await ManagedTable.find(session, this.#nameOf(route), false);
      return columns && reader.contents(reader.ownRows(this.#spiderName));
    });
  }

  query(sql: string): Promise<QueryResult> {
    return this.#sessions.read(async ({ connection }) => {
      const dialect = this.#dialect;
      const table = await connection.describe(this.#nameOf({}));
      const spelling = {
        table: dialect.quote(table?.name ?? this.#nameOf({})),
        quote: (field: string) => dialect.quote(columnNameIn(table, storableName(field, this.capabilities))),
        limit: (count: number) => dialect.limit(count, sql),
      };
      return connection.query(expandQuery(sql, spelling));
    });
  }

  close(): Promise<void> {
    return this.#sessions.close();
  }

  #nameOf(route: Route): string {
    const name = route.table ?? this.#defaultTable;
    const isReserved = OUR_TABLES.test(name) || this.#dialect.reservedTables?.test(name);
    return storableName(isReserved && !this.#isOwnTable ? `_${name}` : name, this.capabilities);
  }

  #tableOf(session: SqlSession, batch: Batch, target: ManagedTable, table: ManagedTable): Table {
    return {
      label: target.name,
      columns: table.columns,
      reader: table.columns && table.reader,
      canWiden: (column) => target.canWiden(column),
      // A staging table that has rows was laid out by the run's first batch.
      canRetype: async (from, to) =>
        (table === target || (await table.reader.contents()).rows === 0) &&
        new Retyping(session, target, this.#spiderName).isPossible(from, to),
      async alter(change) {
        await table.noteCorrected(change.retyped ?? []);
        await table.alter(change);
      },
      load: (load) => loadOnce(session, { batch, load, table, spiderName: this.#spiderName }),
      remove: (load) => removeRows(session, table, load, this.#spiderName),
    };
  }

  /** Reads a table as a run sees it, whether or not there is a ledger. */
  #looking<Result>(
    route: Route,
    run: RunInfo,
    target: Target | undefined,
    work: (table: ManagedTable, earlier: EarlierRows | undefined, session: SqlSession) => Promise<Result>,
  ): Promise<Result> {
    return this.#sessions.read(async (session) => {
      const ledger = new Ledger(session);
      const hasLedger = await ledger.exists();
      const table = await ManagedTable.find(session, this.#nameOf(route), hasLedger);
      const states = async () => (hasLedger ? readGroupStates(ledger, scopeOf(run.id, table)) : new Map());
      return work(table, table.columns && earlierRowsOf(table, this.#spiderName, states, target), session);
    });
  }

  #writing<Result>(
    name: string,
    work: (session: SqlSession, target: ManagedTable) => Promise<Result>,
  ): Promise<Result> {
    return this.#sessions.write(`crawlpipe_${tableTag(name)}`, async (session) => {
      const target = await ManagedTable.find(session, name);
      if (target.fault !== undefined) throw new DestinationError(target.fault);
      return work(session, target);
    });
  }
}

function columnNameIn(table: SqlTable | undefined, name: string): string {
  return findByName(table?.columns ?? [], name)?.name ?? name;
}
