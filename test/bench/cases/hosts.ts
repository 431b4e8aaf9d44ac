import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { outputIs } from '../checks.ts';
import { listOf } from '../made-up.ts';
import { crawlSpider } from '../programs.ts';
import { shareOfIdeal } from '../targets.ts';

const HOSTS = 100;
const LATENCY_MS = 100;
const CONCURRENCY = 100;
const LINKS_A_PAGE = 5;

/** Each host is a tree of numbered pages. `traffic` is what the servers saw. */
async function startHosts(bench) {
  const traffic = { open: 0, mostOpen: 0, answeredAt: [] };

  function answer(request, response) {
    traffic.mostOpen = Math.max(traffic.mostOpen, ++traffic.open);
    setTimeout(() => {
      traffic.open--;
      if (request.url === '/robots.txt') return response.writeHead(404).end();
      const page = Number(request.url.slice(1));
      const links = listOf(LINKS_A_PAGE, (index) => page * LINKS_A_PAGE + index + 1)
        .filter((child) => child < bench.size)
        .map((child) => `<a href="/${child}">more</a>`);
      traffic.answeredAt.push(performance.now());
      response.setHeader('content-type', 'text/html').end(`<!DOCTYPE html><h1>${page}</h1>${links.join('')}`);
    }, LATENCY_MS);
  }

  const origins = [];
  for (let host = 1; host <= HOSTS; host++) {
    const server = createServer(answer);
    await once(server.listen(0, `127.0.0.${host}`), 'listening');
    bench.after(() => server.close().closeAllConnections());
    origins.push(`http://127.0.0.${host}:${server.address().port}`);
  }
  return { origins, traffic };
}

/** The pace without the first and the last tenth of the pages. */
function steadyPerSecond(times) {
  const tenth = Math.floor(times.length / 10);
  const middle = times.slice(tenth, -tenth);
  return ((middle.length - 1) * 1000) / (middle.at(-1) - middle[0]);
}

export const hosts = {
  name: 'hosts',
  about: `Pages a second. ${HOSTS} hosts answer after ${LATENCY_MS} ms, with ${CONCURRENCY} requests at once. The result is the share of concurrency ÷ latency; the steady one is the servers' count over the middle 80% of the pages.`,
  sizes: { large: 450, small: 50, tiny: 10 },
  needs: [],

  async prepare(bench) {
    const { origins, traffic } = await startHosts(bench);
    const expected = origins.flatMap((origin) => listOf(bench.size, (page) => ({ url: `${origin}/${page}`, page })));
    const settings = { CONCURRENT_REQUESTS: CONCURRENCY, CONCURRENT_REQUESTS_PER_DOMAIN: 8 };
    const command = crawlSpider('hosts', { origins: origins.join(',') }, { settings });

    function setUp() {
      Object.assign(traffic, { mostOpen: 0, answeredAt: [] });
      return { command, check };
    }

    function check(run) {
      outputIs(expected)(run);
      assert.equal(traffic.answeredAt.length, expected.length, 'Some pages were fetched twice.');
      assert.ok(traffic.mostOpen <= CONCURRENCY, `${traffic.mostOpen} requests were under way at once.`);
      return { steadyPerSecond: steadyPerSecond(traffic.answeredAt) };
    }

    const goal = { ideal: (CONCURRENCY * 1000) / LATENCY_MS, least: 0.95 };
    const targets = [
      shareOfIdeal({ ...goal, figure: 'perSecond', description: 'as a whole process' }),
      shareOfIdeal({ ...goal, figure: 'steadyPerSecond', description: 'steady' }),
    ];
    return [{ label: 'crawl', count: expected.length, isSlow: true, setUp, targets }];
  },
};
