import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { startBigQuery } from '../support/bigquery/server.ts';
import { project, spiderSource } from '../support/project.ts';
import { serve } from '../support/site.ts';

const SMALL_HEAP = { nodeOptions: ['--max-old-space-size=96'] };

test('titles kept by the spider, a stage and the outbox do not keep their 100 pages of 1 MB', async (t) => {
  const filler = Buffer.from(`<p>日${'x'.repeat(2 ** 20)}</p>`);
  const site = await serve(t, ({ path }, response) => {
    response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).write(`<h1>${path.padEnd(40, '.')}</h1>`);
    response.end(path === '/robots.txt' ? '' : filler);
  });
  const { run, sql } = project(t, {
    'pipelines/keep.js': 'const kept = []; export default (item) => (kept.push(item), item);',
    'crawlers/shop.js': spiderSource(`
      customSettings = { ITEM_PIPELINES: { keep: 1, dedupe: { order: 2, key: 'cut' } } };
      titles = [];
      *start() { for (let page = 0; page < 100; page++) yield '${site.url()}' + page; }
      *parse(response) {
        const title = response.css('h1::text').get();
        this.titles.push(title, response.css('h1').text(), response.xpath('string(//h1)').get());
        yield { title, cut: /<h1>(.*?)</.exec(response.text)[1] };
      }`),
  });
  const { code, stderr } = await run(['shop'], SMALL_HEAP);
  assert.equal(code, 0, stderr);
  assert.deepEqual(sql('select count(distinct title) as titles from shop where title = cut'), [{ titles: 100 }]);
});

test('a million start URLs and a slow destination: fetching starts at once, and start() waits', async (t) => {
  const site = await serve(t, () => 'page');
  const bigquery = await startBigQuery(t);
  bigquery.fail('*', () => sleep(100), { times: Infinity });
  const { run } = project(t, {
    'crawlers/shop.js': spiderSource(`
      customSettings = { CLOSESPIDER_PAGECOUNT: 300 };
      given = 0;
      *start() { while (this.given < 1e6) yield '${site.url()}' + this.given++; }
      parse({ url }) { return { url }; }
      closed() { console.log(this.given); }`),
  });
  const { code, stdout, stderr } = await run(['shop', ...bigquery.args()], SMALL_HEAP);
  assert.equal(code, 0, stderr);
  assert.deepEqual([site.pages().length, bigquery.rows('scraped.shop').length], [300, 300]);
  assert.ok(Number(stdout) > 300 && Number(stdout) < 25_000, stdout);
});
