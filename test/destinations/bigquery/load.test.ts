import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  exporterFor,
  NO_METADATA,
  newCheckpoint,
  openExporter,
  persistently,
} from '../../support/bigquery/exporter.ts';

const jobIds = (bigquery) => bigquery.calls('jobs.insert').map(({ body }) => body.jobReference.jobId);

const LOSSES = {
  load: {},
  stream: { BIGQUERY_WRITE_METHOD: 'stream' },
  upsert: { WRITE_MODE: 'upsert', ITEM_KEY: ['id'] },
  history: { WRITE_MODE: 'history', ITEM_KEY: ['id'] },
};
for (const [way, settings] of Object.entries(LOSSES)) {
  test(`an unconfirmed ${way} is made again, once, if its table has been dropped`, async (t) => {
    const { bigquery, destination, write, batchOf, column } = await openExporter(t, settings);
    await write([{ id: 1 }], { scrapedAt: new Date(Date.now() + 60_000) });
    const batch = batchOf([{ id: 1 }, { id: 2 }]);
    await destination.write(batch);
    bigquery.dropTable('scraped.items');
    // Tables and jobs have their times to the millisecond.
    for (const droppedAt = Date.now(); Date.now() === droppedAt; );
    for (let repeats = 0; repeats < 2; repeats++) await destination.write(batch);
    assert.deepEqual(column('id'), [1, 2]);
  });
}

test('a first load makes the dataset and a partitioned table, by the plainest calls', async (t) => {
  const { bigquery, write } = await openExporter(t, { BIGQUERY_ADD_SCRAPER_SESSION: true }, { pollsUntilDone: 2 });
  const run = { id: 'run-1', startedAt: new Date('2024-09-01T10:00:00.123Z') };
  await write([{ author: { name: 'Ada' }, tags: ['a', 'b'] }], { run });

  assert.deepEqual(bigquery.rows('scraped.items'), [
    {
      author: { name: 'Ada' },
      tags: ['a', 'b'],
      scraped_time: run.startedAt,
      scraper: 'shop',
      scraper_session_id: 'run-1',
    },
  ]);
  assert.deepEqual(bigquery.table('scraped.items').timePartitioning, { type: 'DAY', field: 'scraped_time' });
  assert.deepEqual(
    [...new Set(bigquery.calls().map(({ method }) => method))],
    ['datasets.get', 'tables.get', 'datasets.insert', 'tables.insert', 'jobs.insert', 'jobs.get'],
  );
});

for (const fault of [
  'commit-then-drop',
  'drop',
  'commit-then-hang',
  { status: 503 },
  { status: 403, reason: 'rateLimitExceeded' },
]) {
  test(`a load in doubt is sent again under its id: ${JSON.stringify(fault)}`, async (t) => {
    const { bigquery, column } = await openExporter(t);
    const settings = { ...bigquery.settings(), BIGQUERY_TIMEOUT: 1, BIGQUERY_LOCATION: 'europe-west2' };
    const { write } = await exporterFor(t, settings);
    bigquery.fail('jobs.insert', fault);
    await write([{ n: 1 }, { n: 2 }]);

    assert.deepEqual(column('n'), [1, 2]);
    assert.ok(jobIds(bigquery).length >= 2);
    assert.equal(new Set(jobIds(bigquery)).size, 1);
    assert.equal(bigquery.dataset('scraped').location, 'europe-west2');
  });
}

for (const jobError of ['jobBackendError', 'jobInternalError', 'jobRateLimitExceeded', 'backendError']) {
  test(`a job that ends with ${jobError} is followed by one with a new id`, async (t) => {
    const { bigquery, write, column } = await openExporter(t, {}, { pollsUntilDone: 1 });
    bigquery.fail('jobs.insert', { jobError });
    await write([{ n: 1 }]);

    assert.deepEqual(column('n'), [1]);
    assert.equal(new Set(jobIds(bigquery)).size, 2);
  });
}

test('a batch whose note was lost finds its way past a failed job to the one that landed', async (t) => {
  const { bigquery, destination, batchOf, column } = await openExporter(t);
  const batch = batchOf([{ n: 1 }]);
  bigquery.fail('jobs.insert', { jobError: 'jobBackendError' });
  await persistently(() => destination.write(batch));
  await destination.write({ ...batch, checkpoint: newCheckpoint() });
  assert.deepEqual(column('n'), [1]);
});

test('a spent daily quota pauses its table and slows the loads, and the same batch lands once it has refilled', async (t) => {
  const { bigquery, destination, batchOf, column } = await openExporter(t, {}, { loadsPerDay: 0 });
  const batch = batchOf([{ n: 1 }]);
  await assert.rejects(destination.write(batch), {
    transient: true,
    pausesTable: true,
    message: /Quota exceeded.*BIGQUERY_FLUSH_INTERVAL/,
  });
  assert.equal(destination.batchingFor('append').maxWaitSecs, 1800);
  bigquery.rules.loadsPerDay = 1500;
  await destination.write(batch);
  assert.deepEqual(column('n'), [1]);
});

test("a table's rate limit asks for a pause", async (t) => {
  const { destination, batchOf, write } = await openExporter(t, {}, { rateLimit: { updates: 5, withinMs: 600_000 } });
  for (let n = 0; n < 4; n++) await write([{ n }]);
  await assert.rejects(destination.write(batchOf([{ n: 4 }])), { transient: true, retryAfterMs: 2000 });
  await assert.rejects(destination.write(batchOf([{ other: 4 }])), { transient: true, retryAfterMs: 2000 });
});

test('loads are batched within the daily quota, whatever BIGQUERY_ITEM_BATCH says', async (t) => {
  const batching = (await openExporter(t, { BIGQUERY_ITEM_BATCH: 1 })).destination.batchingFor('append');
  assert.ok(86_400 / batching.maxWaitSecs < 1500 && batching.maxRows >= 100_000);
  assert.equal(
    (await openExporter(t, { BIGQUERY_FLUSH_INTERVAL: 9 })).destination.batchingFor('append').maxWaitSecs,
    9,
  );
});

test('rows that fail a load are set aside, and a repeat names them again', async (t) => {
  const { bigquery, destination, batchOf, column } = await openExporter(t);
  bigquery.createTable('scraped.items', [{ name: 'place', type: 'GEOGRAPHY' }]);
  const places = ['POINT(1 2)', '東京', 'POINT(3 4)', 'nowhere'];
  const batch = batchOf(places.map((place) => ({ place, note: '😀' })));

  for (const { refused } of [await destination.write(batch), await destination.write(batch)]) {
    assert.deepEqual(
      refused.map(({ row }) => row.place),
      ['東京', 'nowhere'],
    );
    assert.match(refused[0].reason, /^Could not convert value to GEOGRAPHY/);
  }
  assert.deepEqual(column('place'), ['POINT(1 2)', 'POINT(3 4)']);
});

test('bad rows cannot use up the daily quota in one write', async (t) => {
  const { bigquery, write } = await openExporter(t);
  bigquery.createTable('scraped.items', [{ name: 'place', type: 'GEOGRAPHY' }]);
  await assert.rejects(write(Array(200).fill({ place: 'nowhere' })), /GEOGRAPHY/);
  assert.equal(jobIds(bigquery).length, 51);
});

test('items go to their own datasets and tables; an invalid name refuses those rows only', async (t) => {
  const { bigquery, destination, write } = await openExporter(t, NO_METADATA);
  const send = (item) => write([{ n: 1 }], { route: destination.routeOf(item) ?? {} });
  assert.equal(destination.routeOf({ BIGQUERY_DATASET: 'scraped', BIGQUERY_TABLE: null }), undefined);

  await send({ BIGQUERY_DATASET: 'other', BIGQUERY_TABLE: 'café list-1' });
  await send({ BIGQUERY_TABLE: 2024 });
  await send({ SQL_TABLE: '_crawlpipe_runs' });
  assert.match((await send({ BIGQUERY_DATASET: 'my-dataset' })).refused[0].reason, /Use my_dataset/);
  for (const name of ['a.b', '../x', 'x`;--', '{{projectId}}', 'x$20240101', 'x'.repeat(1025)]) {
    assert.match((await send({ BIGQUERY_TABLE: name })).refused[0].reason, /^BIGQUERY_TABLE/);
  }
  assert.deepEqual(bigquery.tables(), ['other.café list-1', 'scraped.2024', 'scraped.__crawlpipe_runs']);
});
