import type { QueryResult } from '../../delivery/destination.ts';
import type { Capabilities, Column, ColumnCells } from '../../delivery/schema/column.ts';

/** `row`: the values of some row are at fault, so the others can land. `transient`: worth another try. */
export type Fault = 'row' | 'transient' | 'terminal';

export interface SqlTable {
  /** As the database spells it. */
  readonly name: string;
  readonly columns: readonly Column[];
  /** Why no batch may be written to it, and what to do about that. */
  readonly fault?: string;
}

/** Rows by column. There is at least one row and one column. */
export interface SqlRows {
  readonly count: number;
  readonly columns: readonly ColumnCells[];
}

/**
 * One session, used by one caller at a time. Names come unquoted, and methods throw the driver's own errors.
 * A transaction changes tables before it writes rows, so it does no harm where DDL commits by itself.
 */
export interface SqlConnection {
  /** DDL commits what came before it, and itself. */
  readonly commitsOnDdl?: boolean;
  /** Runs one statement. Outside `transaction` it commits at once. Large text comes back as strings. */
  query(sql: string, parameters?: readonly string[]): Promise<QueryResult>;
  /** Outside `transaction`: runs a query, and gives its rows in parts, so that a large result is never in memory whole. */
  scan?(sql: string, visit: (rows: QueryResult['rows']) => void): Promise<void>;
  /** Runs `work` while no other session holds `lock` (40 letters, digits or underscores). Commits, or rolls back. */
  transaction<Result>(lock: string, work: () => Promise<Result>): Promise<Result>;
  /** Inside a transaction: if `work` throws, undoes what it did, leaves the transaction usable, and throws on. */
  savepoint(work: () => Promise<void>): Promise<void>;
  /** Finds a table by its exact name, or else in any letter case. */
  describe(table: string): Promise<SqlTable | undefined>;
  /** Makes an empty twin of a table, with as many of its defaults and constraints as the engine can copy. */
  createLike(table: string, model: SqlTable): Promise<void>;
  /** Whether the engine would let `widen` through. The stored values have been checked. Default: yes. */
  canWiden?(table: string, column: Column): Promise<boolean>;
  /** Turns an `integer` column into a `float`. */
  widen(table: string, column: Column): Promise<void>;
  /** Whether the engine would let `retype` through, once the column has no values. */
  canRetype(table: string, from: Column, to: Column): Promise<boolean>;
  /** Gives a column that has no values any other type, in its place and with its rights and indexes. */
  retype(table: string, column: Column): Promise<void>;
  /** Runs `work`, which retypes the columns, for an engine in which views would be in the way. */
  withoutViews?(table: string, columns: readonly Column[], work: () => Promise<void>): Promise<void>;
  /** Makes a plain index called `name`, unless one starts with these columns. Comes before any rows are written. */
  ensureIndex(table: string, name: string, columns: readonly Column[]): Promise<void>;
  /** Does what the engine needs before a plain DELETE from the table. */
  allowDeletes?(table: string): Promise<void>;
  /** The engine's bulk path. Columns that `rows` leaves out get their defaults. */
  insert(table: string, rows: SqlRows): Promise<void>;
  /** Sets all columns of `rows` where the key matches, and inserts the rest. Keys are distinct and never null. */
  upsert(table: string, rows: SqlRows, key: readonly Column[]): Promise<void>;
  /**
   * Deletes the rows that equal one of `keys` in all its columns, and meet `condition`, in which the table is
   * called `t`. Keys are distinct and never null.
   */
  deleteMatching(table: string, keys: SqlRows, condition?: string): Promise<void>;
  /** Sets the other columns of `rows` in the rows that equal one of them in `key` and meet `condition`, as above. */
  updateMatching(table: string, rows: SqlRows, key: readonly Column[], condition: string): Promise<void>;
  close(): Promise<void>;
}

/**
 * One engine at one address. The shared layer builds its own statements from `quote`, `placeholder` and `typeOf`:
 * CREATE TABLE, ALTER TABLE t ADD c type, ALTER TABLE t DROP COLUMN c, DROP TABLE, and plain SELECT, INSERT, UPDATE and DELETE.
 */
export interface SqlDialect {
  /** Names the database in messages, without secrets. */
  readonly label: string;
  /** Text to keep out of messages, such as the password. */
  readonly secrets: readonly string[];
  readonly capabilities: Capabilities;
  /** Table names that the engine keeps for itself. They get an underscore before them. */
  readonly reservedTables?: RegExp;
  /** Its writes tell keys apart by their exact text, whatever a column's collation. */
  readonly matchesExactly?: boolean;
  /** A query for the names of the tables that a table has foreign keys to. Its parameter is that table's name. */
  readonly parentsQuery?: string;
  quote(name: string): string;
  /** Text without U+0000 as a string literal. */
  literal(text: string): string;
  /** The mark for a statement's parameter, counted from 1. */
  placeholder(position: number): string;
  /** The type of a new column. A key column will be indexed and compared exactly. */
  typeOf(column: Column, isKey: boolean): string;
  /** The definition of a column that `describe` hides, for a server that takes no table without a primary key. */
  readonly surrogateKey?: string;
  /** What follows the columns in CREATE TABLE. */
  readonly tableOptions?: string;
  /** Ends a query after `count` rows. `query` is the whole text, for engines that need an ORDER BY to do so. */
  limit(count: number, query: string): string;
  /** Socket errors such as ECONNRESET are known to be transient already. */
  classify(error: unknown): Fault;
  /** With `read`, creates nothing: a database that is made on first use may be stood in for by an empty one. */
  connect(access: 'read' | 'write'): Promise<SqlConnection>;
}

/** Takes `SQL_URL` as it was typed. A bad address or a missing driver is a `UsageError`. */
export type DialectFactory = (url: string) => Promise<SqlDialect>;
