import { outputIs } from '../checks.ts';
import { listOf, madeUp } from '../made-up.ts';
import { startNginx, writePage } from '../nginx.ts';
import { always, crawleePeer, crawlSpider, ownPeer, PEERS, scrapyPeer } from '../programs.ts';
import { fasterThan } from '../targets.ts';
import { nginx } from '../tools.ts';

const RECORDS_A_PAGE = 20;

/** Gives the expected items. */
function writeApi(bench) {
  const { below, words } = madeUp(bench.seed);
  return listOf(bench.size, (page) => {
    const results = listOf(RECORDS_A_PAGE, (index) => ({
      id: page * RECORDS_A_PAGE + index,
      title: words(5),
      body: words(40),
      author: { id: below(1000), name: words(2) },
      score: below(10_000) / 100,
      tags: listOf(3, () => words(1)),
    }));
    writePage(bench, `posts/${page}.json`, JSON.stringify({ page, pages: bench.size, results }));
    return results.map(({ id, title, author, score, tags }) => ({ id, title, author: author.name, score, tags }));
  }).flat();
}

export const api = {
  name: 'api',
  about: `Pages a second. JSON pages of ${RECORDS_A_PAGE} records; the first says how many there are.`,
  sizes: { large: 2500, small: 250, tiny: 20 },
  needs: [nginx],

  async prepare(bench) {
    const check = outputIs(writeApi(bench));
    const url = `${await startNginx(bench)}/posts/0.json`;
    return [
      { label: 'crawl', setUp: always(crawlSpider('api', { url }), check), targets: [fasterThan(PEERS)] },
      scrapyPeer(ownPeer('scrapy_jobs.py'), ['api', url], check),
      crawleePeer(ownPeer('crawlee-jobs.mjs'), ['api', url], check),
    ].map((program) => ({ ...program, count: bench.size }));
  },
};
