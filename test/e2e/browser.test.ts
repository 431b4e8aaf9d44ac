import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { ENDLESS_LIST, needsChromium, rows } from '../support/browser.ts';
import { LOGIN_FORM, START_RENDERED } from '../support/browser-spiders.ts';
import { ROOT } from '../support/needs.ts';
import { project, spiderSource } from '../support/project.ts';
import { redirect, serve } from '../support/site.ts';

const TITLES = spiderSource(`${START_RENDERED}
  *parse(response) { yield { title: response.css('h1::text').get() }; }`);

/** A site whose pages need the cookie that `/login` sets on a redirect. */
function membersSite(t, page) {
  return serve(t, (request) => {
    if (request.path === '/robots.txt') return 404;
    if (request.body === 'token=t1&username=ann&password=hunter22') {
      return redirect('/home', 302, { 'set-cookie': 'session=s1; HttpOnly' });
    }
    if (request.path === '/login') return LOGIN_FORM;
    return request.headers.cookie?.includes('session=s1') ? page(request) : redirect('/login');
  });
}

describe('crawling with a browser', needsChromium, () => {
  test('the example logs in, scrolls a slow list to its end, and fetches the details over HTTP', async (t) => {
    const site = await membersSite(t, (request) => {
      if (request.path === '/catalog') return ENDLESS_LIST;
      if (request.path === '/rows') return sleep(request.query.get('from') === '80' ? 1500 : 0, rows(request, 120));
      return `<h1>${request.path}</h1><p class="price">5</p>`;
    });
    const { run, jsonLines } = project(t);
    const env = { CRAWL_MEMBERS_USER: 'ann', CRAWL_MEMBERS_PASSWORD: 'hunter22' };
    const spider = join(ROOT, 'crawlers', 'members.ts');
    const { code, stderr } = await run([spider, '-a', `url=${site.url('/catalog')}`, '-O', 'out.jsonl'], { env });
    assert.equal(code, 0, stderr);
    const names = jsonLines('out.jsonl').map(({ name }) => name);
    assert.deepEqual(names.sort(), Array.from({ length: 120 }, (_, id) => `/item/${id}`).sort());
    assert.equal(site.requests.find(({ path }) => path === '/item/0').headers['sec-fetch-dest'], undefined);
  });

  test('a page whose data request fails is retried, and gives a row from the cache or archive only once whole', async (t) => {
    const site = await serve(t, ({ path }) => {
      if (path === '/robots.txt') return 404;
      if (path === '/api') return site.hits(path) < 3 ? 503 : 'tea';
      return '<h1>?</h1><script>fetch("/api").then(async (r) => r.ok && (document.body.firstChild.textContent = await r.text()))</script>';
    });
    const { run, jsonLines } = project(t, { 'crawlers/shop.ts': TITLES });
    const job = ['shop', '-a', `url=${site.url()}`];
    const options = [
      '-o',
      'out.jsonl',
      ...['HTTPCACHE_ENABLED=true', 'ARCHIVE_ENABLED=true'].flatMap((it) => ['-s', it]),
    ];
    assert.equal((await run([...job, ...options, '-s', 'RETRY_TIMES=1'])).code, 3);
    assert.equal(site.hits('/api'), 2);
    assert.equal((await run(['replay', ...job, '--run', '1', '-o', 'out.jsonl'])).code, 3);
    assert.equal((await run([...job, ...options])).code, 0);
    assert.deepEqual(jsonLines('out.jsonl'), [{ title: 'tea' }]);

    // The page that was rendered whole is in the archive, and is parsed again without a browser.
    const asked = site.requests.length;
    const replay = await run(['replay', ...job, '--run', '3', '-o', 'again.jsonl', '-s', 'BROWSER_EXECUTABLE=missing']);
    assert.equal(replay.code, 0, replay.stderr);
    assert.deepEqual([jsonLines('again.jsonl'), site.requests.length], [[{ title: 'tea' }], asked]);
  });

  test('a login in the browser holds over HTTP, and the redirects of a page obey robots.txt', async (t) => {
    const site = await membersSite(
      t,
      ({ headers }) => `<h1>${headers.cookie}</h1><script>document.cookie = 'js=1'</script>`,
    );
    const guarded = await serve(t, { '/robots.txt': 'User-agent: *\nDisallow: /secret', '/': redirect('/secret') });
    const { run, jsonLines } = project(t, {
      'crawlers/shop.ts': spiderSource(`
        async login(session) {
          const { page } = await session.fetch(new Request('${site.url('/login')}', { browser: true }));
          await page.fill('[name=username]', 'ann');
          await page.fill('[name=password]', 'hunter22');
          await page.click('button');
          await page.waitForURL('**/home');
        }
        *start() { yield '${site.url('/orders')}'; yield new Request('${guarded.url()}', { browser: true }); }
        *parse(response) { yield { cookies: response.css('h1::text').get().split('; ').sort() }; }`),
    });
    const { code, stderr } = await run(['shop', '-O', 'out.jsonl']);
    assert.equal(code, 0, stderr);
    assert.deepEqual(jsonLines('out.jsonl'), [{ cookies: ['js=1', 'session=s1'] }]);
    assert.deepEqual([guarded.hits('/'), guarded.hits('/secret')], [1, 0]);
  });

  test('a page that never loads and a callback that throws leave their pages, and the run ends', async (t) => {
    const site = await serve(t, {
      '/endless': (_request, response) =>
        void response.writeHead(200, { 'content-type': 'text/html' }).write('<h1>Half'),
      '/odd': '<h1>Odd</h1>',
    });
    const spider = spiderSource(`${START_RENDERED} parse() { throw new Error('No price'); }`);
    const { run, path } = project(t, { 'crawlers/shop.ts': spider });
    const settings = ['-s', 'DOWNLOAD_TIMEOUT=5', '-s', 'RETRY_TIMES=0'];
    const { code, stderr } = await run(['shop', '-a', `url=${site.url('/endless')},${site.url('/odd')}`, ...settings]);
    assert.equal(code, 3, stderr);
    assert.match(stderr, /DOWNLOAD_TIMEOUT \(5 s\)/);
    const files = readdirSync(path('storage', 'failed-pages'));
    assert.equal(files.length, 4);
    for (const file of files) assert.ok(stderr.includes(file), stderr);
  });

  test('without a browser, the run says how to get one', async (t) => {
    const site = await serve(t, {});
    const { run } = project(t, { 'crawlers/shop.ts': TITLES });
    const { code, stderr } = await run(['shop', '-a', `url=${site.url()}`, '-s', 'BROWSER_EXECUTABLE=no-such-browser']);
    assert.equal(code, 2, stderr);
    assert.match(stderr, /npx playwright install chromium/);
  });
});
