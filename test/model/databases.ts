// The destinations that a sequence can write to. Each gives its `settings`, and reads and drops its tables.
// Its `openTwin()` gives another one, whose address differs as little as the engine allows.
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { dialectFor } from '../../src/destinations/sql/dialects.ts';
import { startBigQuery } from '../support/bigquery/server.ts';
import { startOracleStandIn } from '../support/oracle/server.ts';
import { startMariaDb, startPostgres } from '../support/sql-servers.ts';
import { tdsServer } from '../support/tds/server.ts';

/** By name: starts what all sequences share, and gives the function that opens an empty database for one. */
export const ENGINES = {
  sqlite: () => sqlite,
  postgres: (scope) => onServer(scope, startPostgres),
  mariadb: (scope) => onServer(scope, startMariaDb),
  mssql: () => async (scope) => sqlDatabase(scope, (await tdsServer(scope)).url),
  oracle: () => (scope) => sqlDatabase(scope, startOracleStandIn().url),
  bigquery: () => bigquery,
};

/** The features that need certain engines. Only SQLite takes two spellings of a name for one table. */
export const ONLY_IN = {
  spellings: ['sqlite'],
  'foreign-keys': ['sqlite', 'postgres', 'mariadb'],
  schemas: ['sqlite', 'postgres'],
};

/** It takes clean-ups as a test does. */
export function newScope() {
  const cleanUps = [];
  async function close() {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  }
  return { after: (cleanUp) => cleanUps.push(cleanUp), close };
}

/** Only here do rows come back in the order of their arrival, which the rules for appends need. */
function sqlite(scope, dir, file = 'items.db') {
  const database = new Database(join(dir, file));
  scope.after(() => database.close());
  const has = (table) =>
    database.prepare('SELECT 1 FROM sqlite_master WHERE name = ? COLLATE NOCASE').get(table) !== undefined;
  function copy(table) {
    const backup = `backup_of_${table}`;
    database.exec(`DROP TABLE IF EXISTS temp.${backup}; CREATE TEMP TABLE ${backup} AS SELECT * FROM ${table}`);
    const columns = database.pragma(`table_info(${backup})`).map(({ name }) => `"${name}"`);
    return `DELETE FROM ${table}; INSERT INTO ${table} (${columns}) SELECT * FROM ${backup};`;
  }
  /** It includes the record of which job has which rows. */
  function backUp(table) {
    const script = [table, '_crawlpipe_jobs'].filter(has).map(copy).join('');
    return () => database.exec(script);
  }
  return {
    backUp: (table) => has(table) && backUp(table),
    settings: { SQL_URL: `sqlite:${join(dir, file)}` },
    execute: (sql) => database.exec(sql),
    openTwin: () => sqlite(scope, dir, 'twin.db'),
    read: (table) => (has(table) ? database.prepare(`SELECT * FROM ${table} ORDER BY rowid`).all() : undefined),
    drop: (table) => database.exec(`DROP TABLE ${table}`),
  };
}

async function onServer(outer, start) {
  const server = await start();
  outer.after(server.stop);
  return async (scope) => sqlDatabase(scope, (await server.database()).url);
}

async function sqlDatabase(scope, url) {
  const dialect = await dialectFor(url);
  const connection = await dialect.connect('write');
  scope.after(() => connection.close());

  async function read(table) {
    if (!(await connection.describe(table))) return undefined;
    const { columns, rows } = await connection.query(`SELECT * FROM ${dialect.quote(table)}`);
    return rows.map((row) => Object.fromEntries(columns.map((name, index) => [name, row[index]])));
  }
  async function openTwin() {
    await connection.query('CREATE SCHEMA twin');
    return sqlDatabase(scope, `${url}?options=-c%20search_path%3Dtwin`);
  }
  return {
    settings: { SQL_URL: url },
    read,
    execute: (sql) => connection.query(sql),
    openTwin,
    drop: (table) => connection.query(`DROP TABLE ${dialect.quote(table)}`),
  };
}

async function bigquery(scope) {
  process.env.METADATA_SERVER_DETECTION = 'none';
  const server = await startBigQuery(scope, { pollsUntilDone: 0 });
  return {
    settings: server.settings(),
    read: (table) => (server.tables().includes(`scraped.${table}`) ? server.rows(`scraped.${table}`) : undefined),
    drop: (table) => server.dropTable(`scraped.${table}`),
  };
}
