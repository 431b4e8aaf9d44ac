import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { BigQuery } from '@google-cloud/bigquery';
import { PassThroughClient } from 'google-auth-library';
import { createBigQueryDestination } from '../../../src/destinations/bigquery/bigquery-destination.ts';
import { columnOf } from '../../../src/destinations/bigquery/columns.ts';
import { tableContract } from '../table-contract.ts';
import { persistently } from './exporter.ts';
import { startBigQuery } from './server.ts';

const REAL_PROJECT = process.env.CRAWLPIPE_TEST_BIGQUERY;

// The client's own parsing misreads times before 1970.
function timeText(text) {
  const microseconds = ((BigInt(text) % 1000n) + 1000n) % 1000n;
  const time = new Date(Number((BigInt(text) - microseconds) / 1000n));
  return time.toISOString().replace('Z', `${String(microseconds).padStart(3, '0')}Z`);
}

function recordOf(fields, { f: cells }) {
  const members = fields.map(({ name, type, mode, fields: inner }, index) => {
    const parse = ({ v }) => v && (inner ? recordOf(inner, v) : type === 'TIMESTAMP' ? timeText(v) : v);
    return [name, mode === 'REPEATED' ? cells[index].v.map(parse) : parse(cells[index])];
  });
  return Object.fromEntries(members);
}

/** The official client reads the tables back, so that our own decoding is no part of the check. */
async function read(dataset, name) {
  const table = dataset.table(name);
  if (!(await table.exists())[0]) return undefined;
  const [{ schema }] = await table.getMetadata();
  const [, , { rows = [] }] = await table.getRows({ autoPaginate: false });
  return { columns: schema.fields.map(columnOf), rows: rows.map((row) => recordOf(schema.fields, row)) };
}

/** The real service has rate limits, which delivery would wait out. */
async function createPatient(context) {
  const destination = await createBigQueryDestination(context);
  const patient = (method) => (argument) => persistently(() => method(argument), { pause: sleep });
  return { ...destination, write: patient(destination.write), finish: patient(destination.finish) };
}

/** Runs the contract on the test server, and on the real service if a project is named. */
export function bigQueryContract(BIGQUERY_WRITE_METHOD) {
  tableContract(`BigQuery's test server, by ${BIGQUERY_WRITE_METHOD},`, {
    async place(t) {
      const bigquery = await startBigQuery(t, { pollsUntilDone: 0 });
      const options = { apiEndpoint: bigquery.endpoint, authClient: new PassThroughClient() };
      const dataset = new BigQuery({ projectId: bigquery.rules.project, ...options }).dataset('scraped');
      const settings = { ...bigquery.settings(), BIGQUERY_WRITE_METHOD };
      return { settings, create: createPatient, read: (table) => read(dataset, table) };
    },
  });

  tableContract(`BigQuery, by ${BIGQUERY_WRITE_METHOD},`, {
    options: { skip: !REAL_PROJECT && 'needs a project in CRAWLPIPE_TEST_BIGQUERY' },
    async place(t) {
      const client = new BigQuery({ projectId: REAL_PROJECT });
      const [dataset] = await client.createDataset(`crawlpipe_test_${randomUUID().replaceAll('-', '')}`);
      t.after(() => dataset.delete({ force: true }));
      const settings = { BIGQUERY_PROJECT: REAL_PROJECT, BIGQUERY_DATASET: dataset.id, BIGQUERY_WRITE_METHOD };
      return { settings, create: createPatient, read: (table) => read(dataset, table) };
    },
  });
}
