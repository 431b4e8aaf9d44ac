import { createWriteStream } from 'node:fs';
import { Configuration, log } from '@crawlee/core';

/**
 * Runs a crawler at a fixed concurrency, with its queue in memory and without sessions or logging.
 * `itemsOf(context)` gives a page's items, which go to the file that the last argument names.
 */
export async function runCrawlee(Crawler, { urls, concurrency, itemsOf, ...options }) {
  log.setLevel(log.LEVELS.ERROR);
  const output = createWriteStream(process.argv.at(-1));

  async function requestHandler(context) {
    const items = await itemsOf(context);
    output.write(items.map((item) => `${JSON.stringify(item)}\n`).join(''));
  }

  const tuning = {
    minConcurrency: concurrency,
    maxConcurrency: concurrency,
    useSessionPool: false,
    persistCookiesPerSession: false,
  };
  const crawler = new Crawler({ ...tuning, ...options, requestHandler }, new Configuration({ persistStorage: false }));
  // By default, all but the first thousand requests are added with a pause of a second between batches.
  await crawler.addRequests(urls, { batchSize: urls.length });
  await crawler.run();
  output.end();
}
