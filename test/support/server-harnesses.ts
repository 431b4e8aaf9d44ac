import { after } from 'node:test';
import { sqlPlace } from './sql-contract.ts';
import { needsMariaDb, needsPostgres, startMariaDb, startPostgres } from './sql-servers.ts';

function harnessFor(start, details) {
  let server;
  after(async () => (await server)?.stop());
  async function place() {
    server ??= start();
    return sqlPlace((await (await server).database()).url);
  }
  return { place, ...details };
}

export const postgresHarness = () =>
  harnessFor(startPostgres, {
    options: needsPostgres(),
    serial: 'INTEGER GENERATED ALWAYS AS IDENTITY PRIMARY KEY',
    tables: "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
    caseless: 'CREATE EXTENSION citext; CREATE TABLE items (id citext)',
    exact: 'CREATE TABLE items (id text)',
    dropOthers: (sql) =>
      sql(`SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
      WHERE datname = current_database() AND pid <> pg_backend_pid()`),
  });

export const mariaDbHarness = () =>
  harnessFor(startMariaDb, {
    options: needsMariaDb(),
    serial: 'INTEGER AUTO_INCREMENT PRIMARY KEY',
    tables: "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type <> 'VIEW'",
    caseless: 'CREATE TABLE items (id VARCHAR(9) COLLATE utf8mb4_general_ci)',
    exact: 'CREATE TABLE items (id VARCHAR(9) COLLATE utf8mb4_bin)',
    async dropOthers(sql) {
      const others = 'SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()';
      for (const [id] of await sql(others)) await sql(`KILL ${id}`);
    },
  });
