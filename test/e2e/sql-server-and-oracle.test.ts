import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { needsProgram } from '../support/needs.ts';
import { project } from '../support/project.ts';
import { serveTls } from '../support/sockets.ts';
import { numbered, shop, succeeded } from '../support/tds-shop.ts';

function assertBanksQueries(run) {
  succeeded(run);
  assert.match(run.stdout, /JPMorgan Chase +432\.92 +346\.34 +402\.62 +35910\.71/);
  assert.match(run.stdout, /^ *151\.98(7|69999)/m);
  assert.match(run.stdout, /Name\n-+\nJPMorgan Chase\n(.+\n){3}HDFC Bank\n\s*$/);
}

test('the banks job gives SQL Server the values that it gives SQLite, and its queries run', async (t) => {
  const { server, folder, read } = await shop(t);
  const env = { CRAWL_SQL_URL: server.url };
  assertBanksQueries(await folder.run(['banks', '--offline'], { env }));

  const sqlite = project(t);
  succeeded(await sqlite.run(['banks', '--offline']));
  const values = (rows) => rows.map(({ scraped_time, ...row }) => row);
  assert.deepEqual(values((await read('Largest_banks')).rows), values(sqlite.sql('SELECT * FROM Largest_banks')));

  const query = await folder.run(['query', 'SELECT COUNT(*) AS banks FROM Largest_banks'], { env });
  assert.match(query.stdout, /banks\n-+\n +10\n/);
});

test("the banks job's queries run on the stand-in for Oracle", async (t) => {
  const folder = project(t, {
    'oracle.mjs': `import { startOracleStandIn } from '${new URL('../support/oracle/server.ts', import.meta.url)}';
      process.env.CRAWL_SQL_URL = startOracleStandIn().url;`,
  });
  const nodeOptions = ['--import', import.meta.resolve('tsx'), '--import', './oracle.mjs'];
  const run = await folder.run(['banks', '--offline'], { nodeOptions });
  assertBanksQueries(run);
  assert.match(run.stderr, /Oracle 127\.0\.0\.1:1521\S+ 10 rows delivered/);
});

test('a password shows in no output or file, however the address is spelt', async (t) => {
  const { server, folder, crawl } = await shop(t, { password: 'front; back9' });
  const odbc = `Server=127.0.0.1,${server.port}; Database=scraped; UID=crawler; PWD={front; back9}; Encrypt=no`;
  const runs = [];
  for (const url of [odbc, `mssql+pyodbc:///?odbc_connect=${encodeURIComponent(odbc)}`]) {
    runs.push(await crawl([numbered(1)], { settings: [`SQL_URL=${url}`, 'LOG_LEVEL=DEBUG'] }));
    succeeded(runs.at(-1));
  }
  runs.push(await crawl([numbered(1)], { url: odbc.replace('front', 'wrong') }));
  assert.equal(runs.at(-1).code, 4);
  assert.match(runs.at(-1).stderr, /SQL Server 127.*Login failed/);

  for (const { stdout, stderr } of runs) assert.doesNotMatch(stdout + stderr, /back9/);
  for (const name of readdirSync(folder.path('storage'), { recursive: true })) {
    if (statSync(folder.path('storage', name)).isFile())
      assert.ok(!folder.read(join('storage', name)).includes('back9'), name);
  }
});

test('the certificate is verified unless the address says not to', needsProgram('openssl'), async (t) => {
  const { certificate } = await serveTls(t);
  const tls = { cert: readFileSync(certificate), key: readFileSync(join(dirname(certificate), 'key.pem')) };
  const { server, folder } = await shop(t, { tls });
  const query = (options, env) => folder.run(['query', 'SELECT 7', '-s', `SQL_URL=${server.url}${options}`], { env });

  const refused = await query('');
  assert.equal(refused.code, 4);
  assert.match(refused.stderr, /self.signed certificate.*NODE_EXTRA_CA_CERTS.*TrustServerCertificate=yes/);
  const trusting = { NODE_EXTRA_CA_CERTS: certificate };
  assert.equal((await query('?HostNameInCertificate=other.test', trusting)).code, 4);
  assert.deepEqual(server.statements, []);

  succeeded(await query('', trusting));
  succeeded(await query('?TrustServerCertificate=yes'));
});
