// A project that crawls into the stand-in for SQL Server.
import assert from 'node:assert/strict';
import { project, spiderSource } from './project.ts';
import { serve } from './site.ts';
import { sqlPlace } from './sql-contract.ts';
import { tableBench } from './table-bench.ts';
import { tdsServer } from './tds/server.ts';

export const SPIDER = spiderSource(`table = 'items';
  itemSchema = { properties: { id: { type: 'integer', minimum: 0 }, unused: { type: ['number', 'null'] } } };
  customSettings = { ITEM_PIPELINES: { validate: 100 } };
  *parse(response) { yield* response.json(); }`);

/** `crawl(pages, ...settings)` runs a spider over pages, each a list of items, into a TDS server. */
export async function shop(t, options) {
  const server = await tdsServer(t, options);
  const folder = project(t, { 'crawlers/shop.ts': SPIDER, 'crawlers/outlet.ts': SPIDER });
  const bench = tableBench(t, sqlPlace(server.url));

  async function crawl(pages, { spider = 'shop', url = server.url, settings = [], env } = {}) {
    const replies = pages.map((page, index) => [`/${index}`, JSON.stringify(page)]);
    const site = await serve(t, Object.fromEntries(replies));
    const flags = ['RETRY_TIMES=0', ...settings].flatMap((setting) => ['-s', setting]);
    const urls = replies.map(([path]) => site.url(path));
    return folder.run([spider, '-a', `url=${urls}`, ...flags], { env: { CRAWL_SQL_URL: url, ...env } });
  }
  return { server, folder, crawl, ...bench };
}

export const numbered = (count, fields = () => ({})) =>
  Array.from({ length: count }, (_, id) => ({ id, ...fields(id) }));

export function succeeded({ code, stderr }) {
  assert.equal(code, 0, stderr);
}
