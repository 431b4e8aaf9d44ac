import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { needsChromium } from '../support/browser.ts';
import { CATALOGUE_SPIDER, catalogue, expectExit, productPage, range } from '../support/catalogue.ts';
import { project, spiderSource } from '../support/project.ts';
import { redirect, serve } from '../support/site.ts';

const LOGIN = `async login(session) {
    await session.fetch(new Request(this.args.url + 'login', { form: { user: 'ann' } }));
  }
  isLoggedOut(response) { return response.url.includes('/login'); }
  ${CATALOGUE_SPIDER}`;

/** A site whose first session expires after `lifetime` pages. */
async function members(t, { lifetime, robots = 404, accepts = true }) {
  let logins = 0;
  let served = 0;
  const site = await serve(t, ({ path, method, headers }) => {
    if (path === '/robots.txt') return robots;
    if (method === 'POST') return redirect('/welcome', 302, { 'set-cookie': `session=${++logins}` });
    if (path === '/welcome' || path.startsWith('/login')) return '<p class="price">Please log in</p>';
    const isValid = accepts && headers.cookie === `session=${logins}` && (logins > 1 || served++ < lifetime);
    if (!isValid) return redirect('/login-form');
    return path === '/'
      ? range(20)
          .map((id) => `<a href="/p/${id}">link</a>`)
          .join('')
      : productPage(1);
  });
  const app = project(t, { 'crawlers/shop.ts': spiderSource(LOGIN) });
  return { app, site, result: await app.run(['shop', '-a', `url=${site.url()}`]) };
}

describe('logins, middlewares and events', { concurrency: 2 }, () => {
  for (const robots of [404, 'User-agent: *\nDisallow: /login-form']) {
    test(`an expired session gives one new login and no junk (robots.txt: ${JSON.stringify(robots)})`, async (t) => {
      const { app, site, result } = await members(t, { lifetime: 9, robots });
      expectExit(result, 0);
      assert.equal(site.hits('/login'), 2);
      assert.deepEqual(
        app.sql('SELECT id, price FROM shop ORDER BY id'),
        range(20).map((id) => ({ id, price: '1.50' })),
      );
    });
  }

  test('a login that does not work fails the run, and is not tried for ever', async (t) => {
    const { site, result } = await members(t, { accepts: false });
    assert.match(expectExit(result, 3), /even after a new login/);
    assert.equal(site.hits('/login'), 2);
  });

  const downloaders = {
    'the files stage': `customSettings = { ITEM_PIPELINES: { files: 1 }, FILES_STORE: 'store' };
      parse() { return { file_urls: this.names.map((name) => ({ url: this.args.url + name, name })) }; }`,
    save: `parse(response) {
        return this.names.map((name) => response.follow(name, { save: { store: 'store', name }, callback: this.file }));
      }
      file({ url }) { return { url }; }`,
  };
  for (const [kind, code] of Object.entries(downloaders)) {
    for (const recovers of [true, false]) {
      test(`${kind} never keeps a login page as a file (the new login works: ${recovers})`, async (t) => {
        let logins = 0;
        let served = 0;
        const site = await serve(t, ({ path, method, headers }) => {
          if (path === '/robots.txt') return 404;
          if (method === 'POST') return redirect('/', 302, { 'set-cookie': `session=${++logins}` });
          if (path === '/') return 'home';
          if (path === '/login-form') return '<!DOCTYPE html><form id="login"></form>';
          const isValid = logins > 1 ? recovers && headers.cookie === 'session=2' : served++ < 5;
          return isValid ? '%PDF' : redirect('/login-form');
        });
        const app = project(t, {
          'crawlers/shop.ts': spiderSource(`names = ${JSON.stringify(range(20).map((id) => `${id}.pdf`))};
            async login(session) { await session.fetch(new Request(this.args.url + 'login', { form: { user: 'ann' } })); }
            isLoggedOut(response) { return response.css('#login').length > 0; }
            ${code}`),
        });
        expectExit(await app.run(['shop', '-a', `url=${site.url()}`]), recovers ? 0 : 3);
        const store = join(app.dir, 'store');
        const contents = readdirSync(store).map((name) => readFileSync(join(store, name), 'utf8'));
        assert.deepEqual(contents, Array(recovers ? 20 : 5).fill('%PDF'));
        if (recovers) assert.equal(logins, 2);
      });
    }
  }

  for (const browser of [false, true]) {
    test(`a middleware's cookies join the jar's (browser: ${browser})`, browser ? needsChromium : {}, async (t) => {
      const site = await serve(t, ({ path, headers }) => {
        if (path === '/robots.txt') return 404;
        if (path === '/') return redirect('/echo', 302, { 'set-cookie': ['kept=site', 'region=site'] });
        return `<p>${headers.cookie}</p>`;
      });
      const app = project(t, {
        'settings.json': JSON.stringify({ DOWNLOADER_MIDDLEWARES: { region: 1 } }),
        'middlewares/region.js': `export default class {
          processRequest(request) { request.cookies.region = 'eu'; }
        }`,
        'crawlers/shop.ts': spiderSource(`*start() { yield new Request(this.args.url, { browser: ${browser} }); }
          *parse(response) { yield { sent: response.css('p').text().split('; ').sort().join() }; }`),
      });
      expectExit(await app.run(['shop', '-a', `url=${site.url()}`]), 0);
      assert.deepEqual(app.sql('SELECT sent FROM shop'), [{ sent: 'kept=site,region=eu' }]);
    });
  }

  test('middlewares change, answer, replace and ignore requests', async (t) => {
    const middleware = `import { IgnoreRequest, Response } from 'crawlpipe';
      export default class {
        constructor({ options }) { this.tag = options.tag; }
        processRequest(request) {
          request.headers['X-Tag'] = this.tag;
          if (request.url.endsWith('/0')) throw new IgnoreRequest('not wanted');
          if (request.url.endsWith('/1')) return new Response({ url: request.url, body: '<p class="price">made</p>' });
        }
        processResponse(request, response) {
          return response.status === 418 ? request.replace({ url: request.url + '2' }) : response;
        }
        processException(request, error) {
          return new Response({ url: request.url, body: '<p class="price">rescued</p>' });
        }
      }`;
    const page = (id, request) => (id === 2 ? 418 : id === 3 ? void request.socket.destroy() : productPage(id));
    const settings = { DOWNLOADER_MIDDLEWARES: { own: { order: 1, tag: 'yes' } } };
    const shop = await catalogue(t, { count: 4, page, settings, files: { 'middlewares/own.ts': middleware } });
    assert.match(expectExit(await shop.run(), 0), /5 = 4 ok \+ 0 failed \+ 1 skipped/);
    assert.deepEqual(shop.app.sql('SELECT id, price FROM shop ORDER BY id'), [
      { id: 1, price: 'made' },
      { id: 2, price: '22.50' },
      { id: 3, price: 'rescued' },
    ]);
    assert.ok(shop.site.pages().every(({ headers }) => headers['x-tag'] === 'yes'));
    assert.equal(shop.site.hits('/p/0') + shop.site.hits('/p/1'), 0);
  });

  for (const WORKERS of [0, 1]) {
    test(`an ignored request reaches its errback and counts as skipped, with ${WORKERS} workers`, async (t) => {
      const middleware = `import { IgnoreRequest } from 'crawlpipe';
        export default class {
          processRequest({ url }) { if (url.endsWith('/0')) throw new IgnoreRequest('not wanted'); }
        }`;
      const spider = `${CATALOGUE_SPIDER.replace('callback:', 'errback: this.missed, callback:')}
        *missed({ reason, message, request }) { yield { id: request.cbKwargs.id, price: reason + ': ' + message }; }`;
      const settings = { DOWNLOADER_MIDDLEWARES: { own: 1 }, WORKERS };
      const shop = await catalogue(t, { count: 2, spider, settings, files: { 'middlewares/own.ts': middleware } });
      assert.match(expectExit(await shop.run(), 0), /3 = 2 ok \+ 0 failed \+ 1 skipped/);
      assert.deepEqual(shop.app.sql('SELECT price FROM shop WHERE id = 0'), [{ price: 'ignored: not wanted' }]);
    });
  }

  const closers = {
    ITEM_PIPELINES: [
      'pipelines/stop.ts',
      `processItem(item) { if (item.id === 2) throw new CloseSpider('enough'); return item; }`,
    ],
    DOWNLOADER_MIDDLEWARES: [
      'middlewares/stop.ts',
      `processResponse({ url }) { if (url.endsWith('/2')) throw new CloseSpider('enough'); }`,
    ],
  };
  for (const [setting, [path, method]] of Object.entries(closers)) {
    test(`CloseSpider from ${path} ends the run`, async (t) => {
      const files = { [path]: `import { CloseSpider } from 'crawlpipe';\nexport default class { ${method} }` };
      const shop = await catalogue(t, {
        count: 9,
        files,
        settings: { [setting]: { stop: 1 }, CONCURRENT_REQUESTS: 1 },
      });
      assert.match(expectExit(await shop.run(), 0), /enough 6/);
      assert.deepEqual(shop.ids(), [0, 1]);
    });
  }

  test('listeners hear of the run, its requests and its items', async (t) => {
    const spider = `heard = {};
      constructor(args) {
        super(args);
        for (const name of ['runStarted', 'responseReceived', 'requestFailed', 'itemScraped', 'batchDelivered']) {
          this.events.on(name, () => { this.heard[name] = (this.heard[name] ?? 0) + 1; this.stats.inc('own/heard'); });
        }
        this.events.on('runFinished', ({ exitCode, stats }) => console.log(JSON.stringify([this.heard, exitCode, stats['own/heard']])));
      } ${CATALOGUE_SPIDER}`;
    const shop = await catalogue(t, { count: 3, spider, page: (id) => (id === 0 ? 404 : productPage(id)) });
    const heard = { runStarted: 1, responseReceived: 4, requestFailed: 1, itemScraped: 2, batchDelivered: 1 };
    assert.deepEqual(JSON.parse((await shop.run()).stdout), [heard, 0, 9]);
  });

  for (const [login, exit, message] of [
    ['*login() { yield new Request(this.args.url); }', 2, /await session.fetch/],
    ['async login({ fetch }) { await fetch(this.args.url, { form: {} }); }', 2, /takes no options/],
    ["async login({ fetch }) { await fetch(this.args.url + 'login'); }", 3, /login\(\) failed.*HTTP 403/],
  ]) {
    test(`a login that does nothing gives no visitor's pages: ${login}`, async (t) => {
      const site = await serve(t, { '/': 'A visitor', '/login': 403 });
      const { run } = project(t, { 'crawlers/shop.js': spiderSource(`${login} parse({ text }) { return { text }; }`) });
      const { code, stderr } = await run(['shop', '-a', `url=${site.url()}`]);
      assert.deepEqual([code, site.hits('/')], [exit, 0], stderr);
      assert.match(stderr, message);
    });
  }

  test("a middleware's header follows a redirect to another origin only in a request made for it", async (t) => {
    const second = await serve(t, { '/': 'page' });
    const first = await serve(t, { '/': redirect(second.url()) });
    const { run } = project(t, {
      'middlewares/keys.js': `export default (request) => {
        if (request.url === '${second.url()}' && !request.headers['x-second']) {
          return request.replace({ headers: { 'x-second': 'theirs' } });
        }
        request.headers['X-Key'] = 'mine';
      };`,
      'crawlers/shop.js': spiderSource(`customSettings = { DOWNLOADER_MIDDLEWARES: { keys: 1 } };
        parse({ url }) { return { url }; }`),
    });
    const { code, stderr } = await run(['shop', '-a', `url=${first.url()}`]);
    assert.equal(code, 0, stderr);
    const [asked, landed] = [first, second].map((site) => site.pages()[0].headers);
    assert.deepEqual([asked['x-key'], landed['x-key'], landed['x-second']], ['mine', undefined, 'theirs']);
  });
});
