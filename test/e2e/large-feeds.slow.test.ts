import assert from 'node:assert/strict';
import { test } from 'node:test';
import { expectExit, range } from '../support/catalogue.ts';
import { project, spiderSource } from '../support/project.ts';
import { serve } from '../support/site.ts';

/** A feed gets its thread at 30,000 rows, which is also the most in a batch. So the late field comes in the second of three. */
const FIRST_PAGE_ROWS = 31_000;
const ROWS = 95_000;
const FIRST_LATE = 64_000;

/** The pause lets the feeds' threads start, and the late field makes the CSV file grow by a column. */
const SPIDER = spiderSource(`*start() { for (let page = 0; page < 2; page++) yield this.args.url + page; }
  async *parse(response) {
    const page = Number(response.text);
    if (page > 0) await new Promise((resolve) => setTimeout(resolve, 1500));
    for (let id = page * ${FIRST_PAGE_ROWS}; id < (page === 0 ? ${FIRST_PAGE_ROWS} : ${ROWS}); id++) {
      yield { id, name: 'thé ' + id, ...(id >= ${FIRST_LATE} && { late: 1 }) };
    }
  }`);

test('feeds that are large enough for a thread hold every row, in order', async (t) => {
  const site = await serve(t, ({ path }) => (path === '/robots.txt' ? 404 : path.slice(1)));
  const settings = { CONCURRENT_REQUESTS: 1, FEEDS: { 'names.jsonl': { fields: { name: 'title' } } } };
  const app = project(t, { 'crawlers/shop.js': SPIDER, 'settings.json': JSON.stringify(settings) });
  expectExit(await app.run(['shop', '-a', `url=${site.url()}`, '-o', 'out.csv', '-O', 'out.json']), 0);

  const items = range(ROWS).map((id) => ({ id, name: `thé ${id}`, ...(id >= FIRST_LATE && { late: 1 }) }));
  assert.deepEqual(JSON.parse(app.read('out.json')), items);
  assert.deepEqual(
    app.jsonLines('names.jsonl'),
    items.map(({ name }) => ({ title: name })),
  );
  const lines = items.map(({ id, name, late = '' }) => `${id},${name},${late}`);
  assert.deepEqual(app.read('out.csv').trim().split(/\r?\n/), ['id,name,late', ...lines]);
});
