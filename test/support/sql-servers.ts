// Throwaway PostgreSQL and MariaDB servers on free loopback ports, from the programs of Debian's packages.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { findProgram, needsProgram } from './needs.ts';
import { SCRATCH } from './scratch.ts';

const run = promisify(execFile);
const POSTGRES_ROOT = '/usr/lib/postgresql';
const POSTGRES_FOLDERS = existsSync(POSTGRES_ROOT)
  ? readdirSync(POSTGRES_ROOT).map((version) => join(POSTGRES_ROOT, version, 'bin'))
  : [];

export const PASSWORD = 's3cret/pa@ss';

export const needsPostgres = () => needsProgram('initdb', POSTGRES_FOLDERS);
export const needsMariaDb = () => needsProgram('mariadbd');

/** Only for the tests' shared server, where autovacuum would visit each database again and again. The benchmark needs it. */
const THROWAWAY = ['full_page_writes=off', 'wal_level=minimal', 'max_wal_senders=0', 'autovacuum=off', 'jit=off'];

const POSTGRES = {
  scheme: 'postgres',
  variable: 'TEST_SHARED_POSTGRES',
  systemDatabase: 'postgres',
  addUser: `CREATE ROLE crawler SUPERUSER LOGIN PASSWORD '${PASSWORD}'`,
  stopSignal: 'SIGQUIT',
  isInstalled: () => findProgram('initdb', POSTGRES_FOLDERS),

  async spawn({ folder, port }, owner, { certificate, isShared }) {
    const program = (name) => findProgram(name, POSTGRES_FOLDERS);
    const data = join(folder, 'data');
    const setup = ['-D', data, '-U', 'admin', '-E', 'UTF8', '--locale=C', '--no-sync'];
    await run(program('initdb'), [...setup, '--auth-local=trust', '--auth-host=scram-sha-256'], owner);

    const settings = ['listen_addresses=127.0.0.1', `port=${port}`, `unix_socket_directories=${folder}`, 'fsync=off'];
    if (isShared) settings.push(...THROWAWAY);
    if (certificate) {
      for (const [name, content] of Object.entries({ 'server.crt': certificate.cert, 'server.key': certificate.key })) {
        writeFileSync(join(data, name), content, { mode: 0o600 });
        if (owner.uid) chownSync(join(data, name), owner.uid, owner.gid);
      }
      settings.push('ssl=on');
    }
    return spawn(program('postgres'), ['-D', data, ...settings.flatMap((setting) => ['-c', setting])], owner);
  },

  async sql({ folder, port }, database, text) {
    const { default: pg } = await import('pg');
    const client = new pg.Client({ host: folder, port, user: 'admin', database });
    await client.connect();
    try {
      return [await client.query(text)].flat().at(-1).rows;
    } finally {
      await client.end();
    }
  },
};

const MARIADB = {
  scheme: 'mysql',
  variable: 'TEST_SHARED_MARIADB',
  systemDatabase: 'mysql',
  addUser: `GRANT ALL ON *.* TO crawler@'127.0.0.1' IDENTIFIED BY '${PASSWORD}'`,
  stopSignal: 'SIGKILL',
  isInstalled: () => findProgram('mariadbd'),

  async spawn({ folder, port }, owner) {
    const settings = [
      '--no-defaults',
      `--datadir=${join(folder, 'data')}`,
      `--tmpdir=${folder}`,
      '--innodb-log-file-size=16M',
      '--innodb-flush-log-at-trx-commit=0',
      '--debug-no-sync',
      '--skip-name-resolve',
    ];
    const setup = [...settings, '--auth-root-authentication-method=normal', '--skip-test-db'];
    await run(findProgram('mariadb-install-db'), setup, owner);
    const address = ['--bind-address=127.0.0.1', `--port=${port}`, `--socket=${join(folder, 'socket')}`];
    return spawn(findProgram('mariadbd'), [...settings, ...address], owner);
  },

  async sql({ folder }, database, text) {
    const mysql = await import('mysql2/promise');
    const options = { socketPath: join(folder, 'socket'), user: 'root', database, charset: 'utf8mb4' };
    const client = await mysql.createConnection({ ...options, multipleStatements: true, dateStrings: true });
    try {
      return (await client.query(text))[0];
    } finally {
      await client.end();
    }
  },
};

/** Each engine's name, its options for `test`, and what starts its server. */
export const SQL_ENGINES = [
  ['SQLite', {}],
  ['PostgreSQL', needsPostgres(), startPostgres],
  ['MariaDB', needsMariaDb(), startMariaDb],
];

/**
 * Both give `{ port, database(), stop() }`. `database()` makes an empty database and gives `{ url, sql(text) }`,
 * where `sql` gives rows as objects. A test that changes the whole server asks for one that `isOwn`.
 */
export function startPostgres(options) {
  return start(POSTGRES, options);
}

export function startMariaDb(options) {
  return start(MARIADB, options);
}

/** Starts the servers that are installed, and gives `{ variables, stop() }`. Tests that see the variables use them. */
export async function shareServers() {
  const engines = [POSTGRES, MARIADB].filter((engine) => engine.isInstalled());
  const servers = await Promise.all(engines.map((engine) => launch(engine, { parent: SCRATCH, isShared: true })));
  const variables = engines.map(({ variable }, index) => [variable, JSON.stringify(servers[index].address)]);
  return { variables: Object.fromEntries(variables), stop: () => Promise.all(servers.map(({ stop }) => stop())) };
}

async function start(engine, { certificate, isOwn = Boolean(certificate) } = {}) {
  const shared = !isOwn && process.env[engine.variable];
  const { address, stop = async () => {} } = shared
    ? { address: JSON.parse(shared) }
    : await launch(engine, { certificate });

  async function database() {
    const name = `test_${randomBytes(8).toString('hex')}`;
    await engine.sql(address, engine.systemDatabase, `CREATE DATABASE ${name}`);
    const url = `${engine.scheme}://crawler:${encodeURIComponent(PASSWORD)}@127.0.0.1:${address.port}/${name}`;
    return { url, sql: (text) => engine.sql(address, name, text) };
  }
  return { port: address.port, database, stop };
}

/** Gives the address of a database through a pooler, which lends its one server connection for a transaction at a time. */
export async function startPgBouncer(t, url) {
  const { folder, owner } = serverFolder();
  const address = new URL(url);
  const databases = `* = host=127.0.0.1 port=${address.port} user=crawler password='${PASSWORD}'`;
  address.port = await freePort();
  const listening = ['listen_addr = 127.0.0.1', `listen_port = ${address.port}`, 'unix_socket_dir ='];
  const pooling = ['auth_type = any', 'pool_mode = transaction', 'default_pool_size = 1'];
  writeFileSync(
    join(folder, 'pooler.ini'),
    ['[databases]', databases, '[pgbouncer]', ...listening, ...pooling].join('\n'),
  );
  const child = spawn(findProgram('pgbouncer'), ['pooler.ini'], { ...owner, stdio: 'ignore' });
  t.after(() => {
    child.kill('SIGKILL');
    rmSync(folder, { recursive: true, force: true });
  });
  while (child.exitCode === null) {
    const socket = connect(address.port, '127.0.0.1');
    const isUp = await once(socket, 'connect').catch(() => sleep(50));
    socket.destroy();
    if (isUp) return address.href;
  }
  throw new Error('PgBouncer did not start.');
}

async function launch(engine, { parent, ...options }) {
  const { folder, owner } = serverFolder(parent);
  const address = { folder, port: await freePort() };
  const child = await engine.spawn(address, owner, options);
  let log = '';
  child.stderr.on('data', (text) => {
    log = (log + text).slice(-2000);
  });
  const exited = once(child, 'exit');
  const kill = () => child.kill(engine.stopSignal);
  process.once('exit', kill);

  async function stop() {
    process.off('exit', kill);
    kill();
    await exited;
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }

  for (let tries = 0; ; tries++) {
    try {
      await engine.sql(address, engine.systemDatabase, engine.addUser);
      return { address, stop };
    } catch (error) {
      if (child.exitCode === null && tries < 1200) {
        await sleep(50);
        continue;
      }
      await stop();
      throw new Error(`The ${engine.scheme} server did not start: ${log}`, { cause: error });
    }
  }
}

/** Neither server runs as root, so root lends them the user `nobody`. */
function serverFolder(parent = tmpdir()) {
  const folder = mkdtempSync(join(parent, 'crawlpipe-sql-'));
  if (process.getuid() !== 0) return { folder, owner: { cwd: folder } };
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'])));
  chownSync(folder, uid, gid);
  return { folder, owner: { cwd: folder, uid, gid } };
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}
