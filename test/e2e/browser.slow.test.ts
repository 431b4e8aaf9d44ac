// What other tests check over HTTP or on the pool alone, in whole crawls with a browser.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { browsersOf, isRunning, needsChromium, until } from '../support/browser.ts';
import { LOGIN_FORM, START_RENDERED } from '../support/browser-spiders.ts';
import { project, spiderSource } from '../support/project.ts';
import { serve } from '../support/site.ts';

describe('crawling with a browser', needsChromium, () => {
  test('a killed crawl leaves no browser, and one that dies under a page or a callback is replaced', async (t) => {
    const site = await serve(t, { '/': () => (site.hits('/') > 2 ? `<h1>${site.hits('/')}</h1>` : undefined) });
    const { start, jsonLines } = project(t, {
      'crawlers/shop.ts': spiderSource(`${START_RENDERED}
        async *parse(response) {
          const visit = response.css('h1::text').get();
          yield { visit };
          console.log('in the callback');
          if (visit === '3') await response.page.waitForSelector('#never');
        }`),
    });
    const command = ['shop', '-a', `url=${site.url()}`, '-O', 'out.jsonl'];

    const killed = start(command);
    await until(() => site.hits('/') === 1);
    const [orphan] = browsersOf(killed.child.pid);
    assert.ok(isRunning(orphan));
    killed.child.kill('SIGKILL');
    await until(() => !isRunning(orphan));

    const { child, output, done } = start(command);
    for (const isTime of [() => site.hits('/') === 2, () => output.stdout.includes('in the callback')]) {
      await until(isTime);
      process.kill(browsersOf(child.pid)[0], 'SIGKILL');
    }
    const { code, stderr } = await done;
    assert.equal(code, 0, stderr);
    // What the callback had yielded before its browser died does not count.
    assert.deepEqual(jsonLines('out.jsonl'), [{ visit: '4' }]);
  });

  test('a session that expires while every page is in use is renewed once', async (t) => {
    let session = 0;
    const site = await serve(t, ({ path, headers }) => {
      if (path === '/login') return { headers: { 'set-cookie': `session=${++session}` }, body: 'Welcome' };
      if (path === '/2' && site.hits(path) === 1) session++;
      return headers.cookie === `session=${session}` ? `<h1>${path}</h1>` : LOGIN_FORM;
    });
    const { run, jsonLines } = project(t, {
      'crawlers/shop.ts': spiderSource(`${START_RENDERED}
        async login(session) { await session.fetch(new Request('${site.url('/login')}', { browser: true })); }
        isLoggedOut(response) { return response.css('form').get() !== null; }
        *parse(response) { yield { title: response.css('h1::text').get() }; }`),
    });
    const paths = ['/0', '/1', '/2', '/3', '/4'];
    const urls = paths.map((path) => site.url(path));
    const { code, stderr } = await run(['shop', '-a', `url=${urls}`, '-O', 'out.jsonl', '-s', 'BROWSER_MAX_PAGES=1']);
    assert.equal(code, 0, stderr);
    const titles = jsonLines('out.jsonl').map(({ title }) => title);
    assert.deepEqual(titles.sort(), paths);
    assert.equal(site.hits('/login'), 2);
  });

  test('an interrupt lets the open page finish', async (t) => {
    const site = await serve(t, {
      async '/'() {
        crawl.child.kill('SIGINT');
        return sleep(500, '<h1>Last</h1><a href="/next">Next</a>');
      },
    });
    const spider = spiderSource(`${START_RENDERED}
      *parse(response) { console.log(response.css('h1::text').get()); yield response.follow('/next'); }`);
    const crawl = project(t, { 'crawlers/shop.ts': spider }).start(['shop', '-a', `url=${site.url()}`]);
    const { code, stdout, stderr } = await crawl.done;
    assert.equal(code, 130, stderr);
    assert.match(stdout + stderr, /Last/);
  });

  test('browsers are recycled, and pages do not pile up', async (t) => {
    const site = await serve(t, () => '<h1>Heavy</h1><script>window.ballast = new Array(1e6).fill(0.5)</script>');
    const { run, jsonLines } = project(t, {
      'crawlers/shop.ts': spiderSource(`${START_RENDERED}
        browsers = new Set();
        *parse({ page }) {
          this.browsers.add(page.context().browser());
          const running = [...this.browsers].filter((browser) => browser.isConnected());
          const pages = running.flatMap((browser) => browser.contexts()).flatMap((context) => context.pages());
          yield { browsers: this.browsers.size, pages: pages.length };
        }`),
    });
    const urls = Array.from({ length: 8 }, (_, id) => site.url(`/${id}`));
    const settings = ['-s', 'BROWSER_MAX_PAGES=2', '-s', 'BROWSER_RECYCLE_PAGES=4'];
    const { code, stderr } = await run(['shop', '-a', `url=${urls}`, '-O', 'out.jsonl', ...settings]);
    assert.equal(code, 0, stderr);
    const items = jsonLines('out.jsonl');
    assert.equal(items.length, 8);
    assert.equal(Math.max(...items.map(({ browsers }) => browsers)), 2);
    assert.ok(items.every(({ pages }) => pages <= 2));
  });
});
