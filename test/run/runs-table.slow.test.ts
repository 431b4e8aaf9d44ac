import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { isNoLock } from '../support/bigquery/exporter.ts';
import { startBigQuery } from '../support/bigquery/server.ts';
import { needsZetaSql, startZetaSql } from '../support/bigquery/zetasql.ts';
import { startOracleStandIn } from '../support/oracle/server.ts';
import { keepsRuns } from '../support/runs-table.ts';
import { needsMariaDb, needsPostgres, startMariaDb, startPostgres } from '../support/sql-servers.ts';
import { tdsServer } from '../support/tds/server.ts';

describe('the runs table keeps a row for each run and table, and gives the runs to compare with', () => {
  test("in SQL Server's stand-in", async (t) => keepsRuns(t, { SQL_URL: (await tdsServer(t)).url }));

  test("in Oracle's stand-in", (t) => keepsRuns(t, { SQL_URL: startOracleStandIn().url }));

  for (const [name, start, needs] of [
    ['PostgreSQL', startPostgres, needsPostgres()],
    ['MariaDB', startMariaDb, needsMariaDb()],
  ]) {
    test(`in ${name}`, needs, async (t) => {
      const server = await start();
      await keepsRuns(t, { SQL_URL: (await server.database()).url }).finally(() => server.stop());
    });
  }

  test("in BigQuery's stand-in, with statements that Google's analyzer accepts", needsZetaSql(), async (t) => {
    const zetasql = await startZetaSql();
    t.after(() => zetasql.stop());
    const bigquery = await startBigQuery(t, { pollsUntilDone: 0 });
    const found = new Set();
    async function analyze({ body }) {
      const sql = body.configuration.query?.query;
      if (sql) found.add(await zetasql.analyze(sql, bigquery.tables().map(bigquery.table)).then(String, String));
    }
    bigquery.fail('jobs.insert', analyze, { times: Infinity });
    await keepsRuns(t, { ...bigquery.settings(), BIGQUERY_WRITE_METHOD: 'stream', BIGQUERY_FIELDS_TO_SAVE: ['sku'] });
    assert.deepEqual([...found].sort(), ['Begin,Update,Merge,Commit', 'Query']);
    assert.deepEqual(bigquery.tables().filter(isNoLock), ['scraped._crawlpipe_runs']);
  });
});
