// bigquery-local, an independent emulator. It is too large for a development dependency, so .ci/run installs it apart.
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { needs } from '../needs.ts';

const FOLDER = join(tmpdir(), 'crawlpipe-bigquery-local');

/** Google's description of the REST API, which the emulator ships. */
export const DISCOVERY_DOCUMENT = join(FOLDER, 'node_modules/bigquery-local/dist/routes/discovery.json');

// Left to itself it downloads two DuckDB extensions and listens on every interface.
const LAUNCHER = `
import { Server } from 'node:net';
import { DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import { createServer } from 'bigquery-local';

const { create } = DuckDBInstance;
DuckDBInstance.create = (path) => create.call(DuckDBInstance, path, { autoinstall_known_extensions: 'false' });
const { run } = DuckDBConnection.prototype;
DuckDBConnection.prototype.run = function (sql, ...rest) {
  return run.call(this, /^(INSTALL|LOAD) |MACRO bq_st_/.test(sql) ? 'SELECT 1' : sql, ...rest);
};
const { listen } = Server.prototype;
Server.prototype.listen = function (port, done) {
  return listen.call(this, port, '127.0.0.1', done);
};

const server = await createServer();
await server.listen(0);
console.log('http://127.0.0.1:' + new URL(server.url).port);
`;

export function needsBigQueryLocal() {
  const install = `npm install --prefix ${FOLDER} --ignore-scripts --omit=peer bigquery-local@0.7.1`;
  return needs(existsSync(DISCOVERY_DOCUMENT), `bigquery-local (${install})`);
}

/** Gives the emulator's endpoint. It stops when the test ends. */
export async function startBigQueryLocal(t) {
  const child = spawn(process.execPath, ['--input-type=module', '--eval', LAUNCHER], {
    cwd: FOLDER,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  t.after(() => child.kill('SIGKILL'));
  for await (const line of createInterface(child.stdout)) return line;
  throw new Error('bigquery-local did not start.');
}
