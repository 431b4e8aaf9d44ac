import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { crawlSites } from '../support/crawl-sites.ts';
import { redirect, serve } from '../support/site.ts';

const pagesOf = (site, count) => Array.from({ length: count }, (_, index) => site.url(`/${index}`));
const gapsOf = (requests) => requests.slice(1).map(({ at }, index) => at - requests[index].at);
const withRobots =
  (robots, page = () => 'page') =>
  (request) =>
    request.path === '/robots.txt' ? robots() : page(request);

describe('politeness through the command', { concurrency: 3 }, () => {
  for (const [status, retryAfter] of [
    [429, () => '2'],
    [503, () => new Date(Date.now() + 3000).toUTCString()],
  ]) {
    test(`a ${status} with Retry-After pauses its host while the others go on`, async (t) => {
      const refuseFirst = () =>
        busy.pages().length === 1 ? { status, headers: { 'retry-after': retryAfter() } } : 'page';
      const busy = await serve(
        t,
        withRobots(() => 404, refuseFirst),
      );
      const other = await serve(t, () => 'page');
      const settings = { CONCURRENT_REQUESTS: 1 };
      const { items, code } = await crawlSites(t, [...pagesOf(busy, 3), ...pagesOf(other, 3)], { settings });
      assert.deepEqual([items.length, code], [6, 0]);
      assert.ok(gapsOf(busy.pages())[0] > 1900);
      assert.ok(other.pages().at(-1).at < busy.pages()[1].at);
    });
  }

  test('Crawl-delay spaces the requests', async (t) => {
    const site = await serve(
      t,
      withRobots(() => 'User-agent: *\nCrawl-delay: 1'),
    );
    const { items } = await crawlSites(t, pagesOf(site, 3));
    assert.equal(items.length, 3);
    assert.ok(Math.min(...gapsOf(site.requests)) > 850, String(gapsOf(site.requests)));
  });

  test('a 503 for robots.txt holds the host until the file is read', async (t) => {
    const site = await serve(
      t,
      withRobots(() => (site.requests.length < 3 ? 503 : 'User-agent: *\nDisallow: /1')),
    );
    const { code } = await crawlSites(t, pagesOf(site, 2));
    assert.deepEqual(
      [site.requests.map(({ path }) => path), code],
      [['/robots.txt', '/robots.txt', '/robots.txt', '/0'], 0],
    );
  });

  test('a lasting 503 for robots.txt fails the run', async (t) => {
    const site = await serve(
      t,
      withRobots(() => 503),
    );
    const { code, stderr } = await crawlSites(t, pagesOf(site, 2), { settings: { RETRY_TIMES: 1 } });
    assert.deepEqual([site.pages(), code], [[], 3]);
    assert.match(stderr, /robots\.txt/);
  });

  test('a redirect into a forbidden path is not followed, on this host or another', async (t) => {
    const ban = 'User-agent: *\nDisallow: /no';
    const other = await serve(t, { '/robots.txt': redirect('/rules'), '/rules': ban });
    const site = await serve(t, {
      '/robots.txt': ban,
      '/0': 'page',
      '/1': redirect('/no'),
      '/2': redirect(other.url('/no')),
    });
    const { items, code } = await crawlSites(t, pagesOf(site, 3));
    assert.deepEqual([items.length, site.hits('/no'), other.hits('/no'), code], [1, 0, 0, 0]);
  });

  test('a slow host keeps to its limit, and holds up no other', async (t) => {
    const count = { now: 0, most: 0 };
    const quick = await serve(t, () => 'page');
    const answerLast = async () => {
      count.most = Math.max(count.most, ++count.now);
      while (quick.pages().length < 20 || count.most < 2) await sleep(20);
      count.now--;
      return 'page';
    };
    const slow = await serve(
      t,
      withRobots(() => 404, answerLast),
    );
    const settings = { CONCURRENT_REQUESTS: 4, DOWNLOAD_SLOTS: { [slow.origin.slice(7)]: { concurrency: 2 } } };
    const { items } = await crawlSites(t, [...pagesOf(slow, 20), ...pagesOf(quick, 20)], { settings });
    assert.deepEqual([items.filter(({ text }) => text).length, count.most], [40, 2]);
  });

  test('AutoThrottle spaces requests by their latency', async (t) => {
    const site = await serve(t, () => sleep(200, 'page'));
    const { items } = await crawlSites(t, pagesOf(site, 4), {
      settings: { AUTOTHROTTLE_ENABLED: true, AUTOTHROTTLE_START_DELAY: 0.4 },
    });
    assert.equal(items.length, 4);
    assert.ok(site.pages().at(-1).at - site.pages()[0].at > 450);
  });
});
