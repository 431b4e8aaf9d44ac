import type { ItemSchema, Row } from '../item/item.ts';
import type { Logger } from '../log/logger.ts';
import type { Settings } from '../settings/schema.ts';
import type { CurrentKeys } from './current-keys.ts';

export type WriteMode = 'append' | 'upsert' | 'replace' | 'history';

/** What a destination is built from. */
export interface DestinationContext {
  readonly settings: Settings;
  readonly logger: Logger;
  readonly spider: { readonly name: string; readonly table: string };
}

/** Where an item asked to go. What it leaves out comes from the settings, at the time of delivery. */
export interface Route {
  readonly dataset?: string;
  readonly table?: string;
}

/** One table of a destination, and how a run writes to it. */
export interface Target {
  readonly route: Route;
  /** `replace` batches go to a staging place of their run, which `finish` swaps in. */
  readonly mode: WriteMode;
  /** The fields that identify a row. Only `upsert` and `history` use them. */
  readonly key: readonly string[];
  /** Under `upsert`, the fields that name a group. A run's rows replace the spider's earlier rows of their group. */
  readonly mergeKey: readonly string[];
  readonly schema: ItemSchema | undefined;
  /** Under `upsert`, what `remove` does to a row. With `mark`, a write clears the mark. Default: `keep`. */
  readonly onRemoved?: 'keep' | 'mark' | 'delete';
  /** Under `history`, the dotted names of the fields whose changes make no new version. */
  readonly historyIgnore?: readonly string[];
}

/** The run that rows belong to. It is the same after a resume. */
export interface RunInfo {
  /** A UUID. */
  readonly id: string;
  readonly startedAt: Date;
}

/** One note that survives a kill. Once `save` has resolved, the note is on disk, or under `STATE_URL` in the store. */
export interface Checkpoint {
  read(): Row | undefined;
  save(note: Row): void | Promise<void>;
}

/** So many rows in a row come from a page that was fetched at this time, in milliseconds since 1970. */
export type TimeSpan = readonly [rows: number, fetchedAt: number];

/** Rows that were committed together. They hold no routing keys. */
export interface Chunk {
  readonly rows: readonly Row[];
  /** They cover the rows in order. */
  readonly times: readonly TimeSpan[];
}

/** After any doubt the same batch comes again, with the same id and rows, before any later one of its route. */
export interface Batch extends Target {
  /** Unique among all jobs and machines. Letters, digits and underscores, 64 at most. */
  readonly id: string;
  readonly run: RunInfo;
  /** Groups, as their `mergeKey` fields, whose earlier rows stay, because an unchanged page still gives them. */
  readonly keptGroups: readonly Row[];
  /** Rows that were fetched before this time are outdated, as a later run has seen all that the table should hold. */
  readonly notBeforeMs?: number;
  /** In the order of their commits. */
  readonly chunks: readonly Chunk[];
  /** This batch's own note. */
  readonly checkpoint: Checkpoint;
  /** Rejects unless this process still has the job. It is for a destination that has waited, as for a lock. */
  confirmLease?(): void | Promise<void>;
  /** Takes schema changes before they are made, as a repeat of the batch would no longer see them. */
  announce?(changes: readonly string[]): void | Promise<void>;
}

/** All of a table's rows that wait, which may be too many for memory. */
export interface WholeBatch extends Omit<Batch, 'chunks'> {
  /** It can be called more than once. */
  chunks(): Iterable<Chunk>;
}

export interface Refusal {
  readonly row: Row;
  readonly reason: string;
}

/** What rows did to a table that keeps history. The others were unchanged. */
export interface VersionCounts {
  /** Items that had no current version. */
  readonly added: number;
  readonly changed: number;
}

export interface Written {
  /** Rows that the destination cannot take. All others have landed. A repeat of the batch names them again. */
  readonly refused: readonly Refusal[];
  /** Sentences for the summary and the report: a table made, a column added, values kept in a sibling column. */
  readonly changes: readonly string[];
  /** For each field, by its dotted name, the rows in which its value went to a sibling and left its own column empty. */
  readonly displaced?: Readonly<Record<string, number>>;
  /** Rows of an upsert that were left out, because the table has their key or group from a later fetch. */
  readonly outdated?: number;
  readonly versions?: VersionCounts;
}

/** Items that are gone. Their current rows are closed, marked or deleted, if they are the spider's and older than `at`. */
export interface Removal extends Target {
  readonly run: RunInfo;
  /** As `CurrentKeys.keyAt` gives them. */
  readonly keys: readonly Row[];
  readonly at: Date;
}

/** A run has written every batch of one table. After a kill the same call may come again, even if it had succeeded. */
export interface Finish extends Target {
  readonly run: RunInfo;
  /** Whether the table got any batch. If not, `replace` removes the spider's rows and adds none. */
  readonly hasBatches: boolean;
  /** The rows that the destination has confirmed. A staging place with fewer has lost some. */
  readonly rows: number;
  /** One note for all the run's tables in this destination. */
  readonly checkpoint: Checkpoint;
}

/** The spider's own rows in a table: those that carry its name, or no name at all. */
export interface Contents {
  readonly rows: number;
  /** The latest `scraped_time`, where the table has any. */
  readonly newestAt?: Date;
}

export interface FileState {
  /** Changes whenever the file is written. */
  readonly version: string;
  readonly modifiedAt: Date;
}

/** What the engine has to know of a destination, so that it never asks for its name. */
export interface DestinationCapabilities {
  /** Where rows go unless an item says otherwise. It is the same for as long as the settings name the same place. */
  readonly place: string;
  /** It keeps rows in tables, each with its own write mode. If not, `fileMode` holds for all rows. */
  readonly hasTables: boolean;
  readonly fileMode?: 'append' | 'replace';
  /** Although it has no tables, it keeps the rows of each in a file of their own. */
  readonly hasFilePerTable?: boolean;
  readonly usesStandardOutput?: boolean;
  /** Queries are slow or cost money, so another destination answers them where there is one. */
  readonly billsQueries?: boolean;
  /** The only fields of an item that its tables keep. */
  readonly fields?: readonly string[];
}

export interface QueryResult {
  readonly columns: readonly string[];
  readonly rows: readonly (readonly unknown[])[];
}

/** A batch leaves when it reaches either size or its age, and at the end of the run. */
export interface Batching {
  readonly maxRows: number;
  readonly maxBytes: number;
  readonly maxWaitSecs: number;
  /** Routes written at once. Batches of one route always go one after another. */
  readonly concurrency: number;
  /** The crawl pauses while this many batches wait. Default: 8. */
  readonly maxBatchesBehind?: number;
}

/**
 * Somewhere rows go. Delivery does the batching, the retries and the bookkeeping; a destination makes a repeated
 * batch harmless. Its methods reject with a `DestinationError`; any other error is taken as terminal.
 */
export interface Destination {
  /** Names the place in messages, without secrets: `SQLite storage/items.db`. */
  readonly label: string;
  readonly capabilities: DestinationCapabilities;
  batchingFor(mode: WriteMode): Batching;
  /** Reads an item's routing keys. Gives nothing for the default place, also when the item names it. */
  routeOf(row: Row): Route | undefined;
  /** Names a route's table in messages: `SQLite storage/items.db, table offers`. */
  labelOf(route: Route): string;
  /** The real path or the URL of the file that a route's rows go to, which no other destination may write too. */
  fileOf?(route: Route): string | undefined;
  /** Gives nothing if that file does not exist. */
  inspectFile?(route: Route): Promise<FileState | undefined>;
  /** Whether a run's rows wait beside that file to replace it. Only a destination that swaps its files in has this. */
  hasStagedRows?(route: Route, run: RunInfo): boolean;
  /** Whether the file is gone that has had a run's rows. With `isStaged`, they were waiting to be swapped in. */
  hasLostFile?(route: Route, run: RunInfo, options: { isStaged: boolean }): boolean;
  /**
   * Checks names, credentials and reach before the first request, and writes nothing. Bad settings are a `UsageError`.
   * Items may name more tables than `targets` has.
   */
  open(targets: readonly Target[]): Promise<void>;
  write(batch: Batch): Promise<Written>;
  /** With this, rows wait in the journal, and come here just before `finish`. A `replace` takes effect at once. */
  writeWhole?(batch: WholeBatch): Promise<Written>;
  finish(finish: Finish): Promise<void>;
  /** What `write` would give. Writes nothing. */
  plan(batch: Batch): Promise<Written>;
  /** How the rows would fit the table's columns. It looks at none of the table's rows. */
  fit?(batch: Batch): Promise<Written>;
  hasTable?(route: Route): Promise<boolean>;
  /** Whether the table has versions of the spider's items. */
  keepsHistory?(route: Route): Promise<boolean>;
  /** Whether a later run's swap has discarded the rows that this run had staged for the table. */
  isStageOvertaken?(route: Route, run: RunInfo): Promise<boolean>;
  /** Gives nothing if the table does not exist. Writes nothing. */
  inspect?(route: Route): Promise<Contents | undefined>;
  /**
   * For each group, given as its `mergeKey` fields, the rows that the run would delete by writing to it. That is 0 for
   * a group that the run has cleared already. Writes nothing.
   */
  countGroups?(target: Target, run: RunInfo, groups: readonly Row[]): Promise<number[]>;
  /** With `remove`, it allows `history` and `ON_REMOVED`. Rows from `since` on count as newer. Writes nothing. */
  currentKeys?(target: Target, since?: Date): Promise<CurrentKeys>;
  /** Gives how many of the items stay, as their rows are newer. After any doubt the same call comes again. */
  remove?(removal: Removal): Promise<number>;
  /** Runs SQL. `{table}` in it stands for the default table, quoted. */
  query?(sql: string): Promise<QueryResult>;
  /**
   * Another destination in the same place, whose default table is one of crawlpipe's own. It adds no columns, and has
   * a connection of its own, so that it holds up no delivery. The caller closes it.
   */
  ownTable?(name: string): Destination;
  close(): Promise<void>;
}

/** The keys that route an item. They never become columns or feed fields. */
export const ROUTING_KEYS = ['BIGQUERY_DATASET', 'BIGQUERY_TABLE', 'SQL_TABLE'] as const;

/** A destination refused or was unreachable. The rows stay in the journal, and the command exits with 4. */
export class DestinationError extends Error {
  override readonly name = 'DestinationError';
  /** Whether delivery should try again after a pause. */
  readonly transient: boolean;
  /** The least pause that the destination asks for. */
  readonly retryAfterMs: number;
  /** The cause, such as a spent quota, may be one table's alone and lasts for minutes. The other tables go on. */
  readonly pausesTable: boolean;
  /** The cause lies in some of the call's rows, as with a constraint, and the call has changed nothing. */
  readonly blamesRows: boolean;

  constructor(
    message: string,
    options: {
      transient?: boolean;
      retryAfterMs?: number;
      pausesTable?: boolean;
      blamesRows?: boolean;
      cause?: unknown;
    } = {},
  ) {
    super(message, { cause: options.cause });
    this.transient = options.transient ?? false;
    this.retryAfterMs = options.retryAfterMs ?? 0;
    this.pausesTable = options.pausesTable ?? false;
    this.blamesRows = options.blamesRows ?? false;
  }
}
