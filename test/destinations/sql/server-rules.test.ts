// Servers as they are run in production: with locks, bad networks, policies, replication, TLS and poolers.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { after, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { dialectFor } from '../../../src/destinations/sql/dialects.ts';
import { certificateMaker } from '../../support/certificates.ts';
import { needsProgram } from '../../support/needs.ts';
import { project, spiderSource } from '../../support/project.ts';
import { serve } from '../../support/site.ts';
import { sqlPlace } from '../../support/sql-contract.ts';
import { needsMariaDb, needsPostgres, startMariaDb, startPgBouncer, startPostgres } from '../../support/sql-servers.ts';
import { tableBench } from '../../support/table-bench.ts';
import { targetOf } from '../../support/targets.ts';

const UPSERT = { settings: { WRITE_MODE: 'upsert', ITEM_KEY: ['id'] } };
const GROUPS = { settings: { WRITE_MODE: 'upsert', MERGE_KEY: ['id'] } };
const REPLACE = { settings: { WRITE_MODE: 'replace' } };

function databasesOf(start) {
  let server;
  after(async () => (await server)?.stop());
  return async () => {
    server ??= start();
    return (await server).database();
  };
}

const postgres = databasesOf(startPostgres);
const mariaDb = databasesOf(startMariaDb);

/** Each mode makes a table of its own, and then writes over its row. */
async function assertEveryModeWrites(t, url) {
  const { load, items } = tableBench(t, sqlPlace(url));
  for (const [table, mode] of Object.entries({ upserted: UPSERT, grouped: GROUPS, replaced: REPLACE })) {
    await load([{ id: 1, price: 1 }], { ...mode, table });
    await load([{ id: 1, price: 2.5, late: 'x' }], { ...mode, table });
    assert.deepEqual(await items(table), [{ id: 1, price: 2.5, late: 'x' }]);
  }
}

/** A relay whose open connections stop passing anything, without closing, once a client has sent `marker`. */
async function fallingSilent(t, url, marker) {
  const address = new URL(url);
  const port = Number(address.port);
  const sockets = [];
  const relay = { isSilent: false };
  const server = createServer((client) => {
    const upstream = connect(port, '127.0.0.1');
    for (const socket of [client, upstream]) sockets.push(socket.on('error', () => {}));
    client.pipe(upstream).pipe(client);
    client.on('data', (data) => {
      if (relay.isSilent || !marker.test(data)) return;
      relay.isSilent = true;
      for (const socket of sockets) socket.unpipe();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  address.port = server.address().port;
  return Object.assign(relay, { url: address.href });
}

/** Lets a minute pass for the product's periodic checks every few moments, until `work` ends. */
async function hurrying(t, work) {
  const ended = Promise.allSettled([work]);
  while (!(await Promise.race([ended, sleep(100)]))) t.mock.timers.tick(60_000);
  return work;
}

const ENGINES = [
  ['PostgreSQL', needsPostgres(), postgres, 'SELECT pg_sleep(1)'],
  ['MariaDB', needsMariaDb(), mariaDb, 'SELECT SLEEP(1)'],
];
for (const [name, options, database, slowQuery] of ENGINES) {
  describe(name, options, () => {
    test('a new column gives way to a long reader, and lets other readers pass', { timeout: 60_000 }, async (t) => {
      const place = sqlPlace((await database()).url);
      const { start, items } = tableBench(t, place);
      const report = await (await dialectFor(place.url)).connect('read');
      t.after(() => report.close());
      const job = await start();
      await job.write([{ id: 1 }]);
      await report.query('BEGIN');
      await report.query('SELECT COUNT(*) FROM items');

      const batch = job.batchOf([{ id: 2, added: true }]);
      const refusal = assert.rejects(job.destination.write(batch), { transient: true, message: /lock/i });
      await sleep(500);
      assert.deepEqual(await items(), [{ id: 1 }]);
      await refusal;
      await report.query('COMMIT');
      await job.destination.write(batch);
      assert.deepEqual(await items(), [{ id: 1 }, { id: 2, added: true }]);
    });

    for (const marker of [/ALTER TABLE/, /second row/, /(?<!ON )COMMIT\b/]) {
      test(`a connection that goes silent at ${marker} is given up, with its locks`, {
        timeout: 60_000,
      }, async (t) => {
        const { url } = await database();
        const direct = tableBench(t, sqlPlace(url));
        await direct.load([{ id: 1 }]);
        const relay = await fallingSilent(t, url, marker);
        const job = await tableBench(t, sqlPlace(relay.url)).start();
        t.mock.timers.enable({ apis: ['setInterval'] });
        const batch = job.batchOf([{ id: 2, added: 'second row' }]);
        const writing = job.destination.write(batch);
        while (!relay.isSilent) await sleep(10);
        await assert.rejects(hurrying(t, writing), { transient: true });
        await job.destination.write(batch);
        assert.deepEqual(await direct.items(), [{ id: 1 }, { id: 2, added: 'second row' }]);
      });
    }

    test('a slow statement is not taken for a silent connection', async (t) => {
      const connection = await (await dialectFor((await database()).url)).connect('read');
      t.after(() => connection.close());
      t.mock.timers.enable({ apis: ['setInterval'] });
      assert.equal((await hurrying(t, connection.query(slowQuery))).rows.length, 1);
    });
  });
}

describe('PostgreSQL', needsPostgres(), () => {
  test('every mode works under a publication of all tables', async (t) => {
    const { url, sql } = await postgres();
    await sql('CREATE PUBLICATION everything FOR ALL TABLES');
    await assertEveryModeWrites(t, url);
  });

  test('keys are recognised, however the database prints dates and floats', async (t) => {
    const { url, sql } = await postgres();
    const database = new URL(url).pathname.slice(1);
    await sql(`ALTER DATABASE ${database} SET DateStyle = 'SQL, DMY';
      ALTER DATABASE ${database} SET extra_float_digits = 0;
      CREATE TABLE prices (day date, size float8)`);
    const settings = { WRITE_MODE: 'history', ITEM_KEY: ['day', 'size'] };
    const job = await tableBench(t, sqlPlace(url)).start({ settings, table: 'prices' });
    await job.write([{ day: '2024-01-02', size: 0.1 + 0.2 }]);
    const keys = await job.destination.currentKeys(targetOf(settings));
    assert.deepEqual(keys.placesOf({ length: 1, names: ['day', 'size'], columns: [['2024-01-02'], [0.1 + 0.2]] }), [0]);
  });

  test('rows land under row-level security, whose policy still applies', async (t) => {
    const { url, sql } = await postgres();
    await sql(`CREATE ROLE writer LOGIN PASSWORD 'secret'; GRANT ALL ON SCHEMA public TO writer;
      CREATE TABLE items (id bigint); ALTER TABLE items OWNER TO writer;
      ALTER TABLE items ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
      CREATE POLICY positive ON items USING (id > 0)`);
    const { load, items } = tableBench(t, sqlPlace(url.replace(/\/\/.*@/, '//writer:secret@')));
    for (const [id, mode] of [REPLACE, {}, UPSERT, GROUPS].entries()) await load([{ id: id + 1 }], mode);
    await assert.rejects(load([{ id: -1 }]), /row-level security policy/);
    assert.deepEqual(await items(), [{ id: 1 }, { id: 2 }, { id: 3 }, { id: 4 }]);
  });

  test(
    'sslmode=require takes a self-signed certificate, and verify-full does not',
    needsProgram('openssl'),
    async (t) => {
      const certificate = certificateMaker(t)('database');
      const server = await startPostgres({ certificate });
      t.after(() => server.stop());
      const { url } = await server.database();
      const isEncrypted = (query) =>
        sqlPlace(`${url}?${query}`).sql('SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()');
      assert.deepEqual(await isEncrypted('sslmode=require'), [[true]]);
      await assert.rejects(isEncrypted('sslmode=verify-full'), { transient: false, message: /sslrootcert/ });
      assert.deepEqual(await isEncrypted(`sslmode=verify-full&sslrootcert=${certificate.file}`), [[true]]);
    },
  );

  for (const [way, options] of Object.entries({ directly: {}, 'through PgBouncer': needsProgram('pgbouncer') })) {
    test(`a schema is chosen ${way}, and other clients keep theirs`, options, async (t) => {
      const database = await postgres();
      await database.sql('CREATE SCHEMA scraped');
      const url = way === 'directly' ? database.url : await startPgBouncer(t, database.url);
      await assertEveryModeWrites(t, `${url}?options=-c%20search_path%3Dscraped`);
      const tables = "SELECT DISTINCT schemaname FROM pg_tables WHERE schemaname IN ('public', 'scraped')";
      assert.deepEqual(await database.sql(tables), [{ schemaname: 'scraped' }]);
      const settings = await sqlPlace(url).sql('SELECT current_schema()::text');
      assert.deepEqual(settings, [['public']]);
    });
  }
});

test('two schemas or sockets of one address are two places', async () => {
  const queries = ['', '?options=-c%20search_path%3Da', '?options=-c%20search_path%3Db', '?host=/run/a', '?port=5433'];
  const urls = [
    ...queries.map((query) => `postgres://ann@/shop${query}`),
    'mysql://ann@/shop',
    'mysql://ann@/shop?unix_socket=/a',
  ];
  const dialects = await Promise.all(urls.map(dialectFor));
  assert.equal(new Set(dialects.map(({ label }) => label)).size, urls.length);
});

test(
  'every mode works where MariaDB demands a primary key, and limits what a query gives',
  needsMariaDb(),
  async (t) => {
    const server = await startMariaDb({ isOwn: true });
    t.after(server.stop);
    const { url, sql } = await server.database();
    await sql('SET GLOBAL innodb_force_primary_key = ON, GLOBAL sql_select_limit = 2, GLOBAL autocommit = 0');
    await assertEveryModeWrites(t, url);
  },
);

test(
  'a run exits with 4 while a PostgreSQL table is held, and a retry delivers its rows',
  needsPostgres(),
  async (t) => {
    const { url, sql } = await postgres();
    await sql('CREATE TABLE shop (id bigint)');
    const report = await (await dialectFor(url)).connect('read');
    t.after(() => report.close());
    await report.query('BEGIN; SELECT COUNT(*) FROM shop');

    const site = await serve(t, () => 'page');
    const home = project(t, { 'crawlers/shop.ts': spiderSource('*parse() { yield { id: 1, added: true }; }') });
    const args = ['shop', '-a', `url=${site.url('/')}`, '-s', `SQL_URL=${url}`, '-s', 'DELIVERY_RETRY_TIMES=1'];
    assert.equal((await home.run(args)).code, 4);
    await report.query('COMMIT');
    assert.equal((await home.run(['retry', ...args])).code, 0);
    assert.deepEqual(await sql('SELECT id::int, added FROM shop'), [{ id: 1, added: true }]);
  },
);
