import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { parse } from 'csv-parse/sync';
import { startBigQuery } from '../support/bigquery/server.ts';
import { needsShared, ROOT, shared } from '../support/needs.ts';
import { project } from '../support/project.ts';
import { serve } from '../support/site.ts';

const SAMPLE = join(ROOT, 'crawlers', 'recordings', 'banks', 'sample.html');
const COLUMNS = ['Name', 'MC_USD_Billion', 'MC_GBP_Billion', 'MC_EUR_Billion', 'MC_INR_Billion'];
const FIRST_BANK = ['JPMorgan Chase', 432.92, 346.34, 402.62, 35910.71];

const valuesOf = (rows) => rows.map((row) => COLUMNS.map((name) => row[name]));
const banksIn = (app) => valuesOf(app.sql('SELECT * FROM Largest_banks'));
const publishedBanks = () => parse(readFileSync(shared('data/banks/expected.csv')), { from: 2, cast: true });

async function succeed(app, args) {
  const result = await app.run(args);
  assert.equal(result.code, 0, result.stderr);
  return result;
}

function assertQueries(stdout) {
  assert.match(stdout, /JPMorgan Chase.*432\.92.*346\.34.*402\.62.*35910\.71.*Bank of China.*151\.987\b/s);
  assert.match(stdout.split('151.987')[1], /JPMorgan Chase.*HDFC Bank/s);
  assert.doesNotMatch(stdout.split('151.987')[1], /Wells Fargo/);
}

test('banks runs offline in an empty folder, prints its queries and logs its phases', async (t) => {
  const app = project(t);
  const { stdout } = await succeed(app, ['banks', '--offline', '-s', 'LOG_FILE=code_log.txt']);
  assertQueries(stdout);
  assert.deepEqual([banksIn(app).length, banksIn(app)[0]], [10, FIRST_BANK]);
  assert.match(app.read('code_log.txt'), /^\d{4}-\d\d-\d\d.\d\d:\d\d:\d\d.*GBP 0\.8, EUR 0\.93, INR 82\.95/m);
});

test('the real page gives the published values in SQLite and in BigQuery', needsShared(), async (t) => {
  const site = await serve(t, { '/': readFileSync(shared('data/banks/page.html')) });
  const app = project(t);
  assertQueries((await succeed(app, ['banks', '-a', `url=${site.url()}`])).stdout);
  assert.deepEqual(banksIn(app), publishedBanks());

  const bigquery = await startBigQuery(t);
  assertQueries((await succeed(app, ['banks', '-a', `url=${site.url()}`, ...bigquery.args('scraped')])).stdout);
  assert.deepEqual(valuesOf(bigquery.rows('scraped.Largest_banks')), publishedBanks());
});

test('the sample, as a local file, has the figures of the real page', needsShared(), async (t) => {
  const app = project(t);
  const rates = shared('data/banks/exchange_rate_stray_line.csv');
  await succeed(app, ['banks', '-a', `url=${SAMPLE}`, '-a', `rates=${rates}`]);
  assert.deepEqual(banksIn(app), publishedBanks());
});

test("the working folder's rates win, and a missing rate stops the job before the first request", async (t) => {
  const site = await serve(t, { '/': readFileSync(SAMPLE) });
  const app = project(t, { 'exchange_rate.csv': 'Currency,Rate\nGBP,1\nEUR,2\nINR,10\n', 'short.csv': 'GBP,1\nEUR,2' });
  const args = ['banks', '-a', `url=${site.url()}`];
  const { code, stderr } = await app.run([...args, '-a', 'rates=short.csv']);
  assert.deepEqual([code, site.requests.length], [2, 0]);
  assert.match(stderr, /short.csv has no rate for INR/);

  await succeed(app, args);
  assert.deepEqual(banksIn(app)[0], ['JPMorgan Chase', 432.92, 432.92, 865.84, 4329.2]);
});

test('a page whose columns have changed fails the run and names them', async (t) => {
  const app = project(t, { 'page.html': readFileSync(SAMPLE, 'utf8').replace('Market cap<br>', 'Revenue<br>') });
  const { code, stderr } = await app.run(['banks', '-a', 'url=page.html']);
  assert.equal(code, 3);
  assert.match(stderr, /got: Rank, Bank name, Revenue \(US\$ billion\)/);
});

test('an unreachable site fails the run, which names --offline and does not fall back on it', async (t) => {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}/`;
  await once(server.close(), 'close');

  const { code, stdout, stderr } = await project(t).run(['banks', '-a', `url=${url}`]);
  assert.deepEqual([code, stdout], [3, '']);
  assert.match(stderr, /--offline/);
});

test(
  'quotes gets all 100, with nested author and repeated tags, into SQLite and BigQuery',
  needsShared(),
  async (t) => {
    const site = await serve(t, ({ path }) => {
      const page = path === '/' ? '1' : /^\/page\/(\d+)\/$/.exec(path)?.[1];
      return page ? readFileSync(shared(`data/quotes/quotes-${page}.html`)) : 404;
    });
    const essence = (quotes) =>
      quotes.map(({ text, author, tags }) => JSON.stringify([text, author.name, tags])).sort();
    const lines = readFileSync(shared('data/quotes/expected.jsonl'), 'utf8').trim().split('\n');
    const expected = essence(lines.map((line) => JSON.parse(line)));
    const app = project(t);

    await succeed(app, ['quotes', '-a', `url=${site.url()}`]);
    const rows = app.sql('SELECT * FROM quotes');
    const quotes = rows.map(({ text, author, tags }) => ({ text, author: JSON.parse(author), tags: JSON.parse(tags) }));
    assert.deepEqual(essence(quotes), expected);
    assert.deepEqual(quotes[0].author, { name: 'Albert Einstein', url: site.url('/author/Albert-Einstein') });

    const bigquery = await startBigQuery(t);
    await succeed(app, ['quotes', '-a', `url=${site.url()}`, ...bigquery.args('scraped')]);
    assert.deepEqual(essence(bigquery.rows('scraped.quotes')), expected);
    const types = bigquery.types('scraped.quotes');
    assert.deepEqual([types['author.name'], types.tags], ['STRING', 'STRING[]']);
  },
);
