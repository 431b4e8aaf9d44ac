import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { crawlSites } from '../support/crawl-sites.ts';
import { needsProgram } from '../support/needs.ts';
import { project, spiderSource } from '../support/project.ts';
import { redirect, serve } from '../support/site.ts';
import { closedOrigin, serveProxy, serveTls } from '../support/sockets.ts';

const texts = (items) => items.map(({ text }) => text).sort();
const reasons = (items) => items.flatMap(({ reason }) => reason ?? []).sort();

describe('HTTP through the command', { concurrency: 2 }, () => {
  test("a URL's password opens the links and files of its origin, and reaches no row", async (t) => {
    const other = await serve(t, () => '<p>elsewhere</p>');
    const site = await serve(t, ({ path, headers }) => {
      if (path === '/robots.txt') return 404;
      if (headers.authorization !== `Basic ${btoa('ann:hunter22')}`) return 401;
      return [site.url('/absolute'), 'relative', '/', other.url()].map((href) => `<a href="${href}"></a>`).join('');
    });
    const spider = spiderSource(`customSettings = { ITEM_PIPELINES: { files: 1 } };
      *parse(response) {
        yield { url: response.url, file_urls: [response.urljoin('/file')] };
        yield* response.followAll({ css: 'a' });
      }`);
    const app = project(t, { 'crawlers/shop.ts': spider });
    const result = await app.run([
      'shop',
      '-a',
      `url=${site.url().replace('//', '//ann:hunter22@')}`,
      '-o',
      'out.jsonl',
    ]);
    assert.equal(result.code, 0, result.stderr);
    const rows = app.jsonLines('out.jsonl');
    const pages = [site.url(), site.url('/absolute'), site.url('/relative'), other.url()];
    assert.deepEqual(rows.map(({ url }) => url).sort(), pages.sort());
    assert.ok(rows.every(({ files }) => files.length === 1));
    assert.doesNotMatch(app.read('out.jsonl'), /hunter22/);
    assert.ok(other.requests.every(({ headers }) => headers.authorization === undefined));
  });

  test('a redirect that sets a cookie, two that meet and a loop', async (t) => {
    const site = await serve(t, {
      '/a': ({ headers }) => (headers.cookie ? 'a' : redirect('/a', 302, { 'set-cookie': 'seen=1; Path=/a' })),
      '/b': redirect('/d'),
      '/c': redirect('/d', 301),
      '/d': 'd',
      '/raw': redirect(Buffer.from('/café').toString('latin1')),
      '/caf%C3%A9': 'e',
      '/ping': redirect('/pong'),
      '/pong': redirect('/ping'),
    });
    const { items, code, stderr } = await crawlSites(t, ['/a', '/b', '/c', '/raw', '/ping'].map(site.url));
    assert.deepEqual(texts(items.filter(({ text }) => text)), ['a', 'd', 'e']);
    assert.deepEqual([reasons(items), code], [['redirect-loop'], 3]);
    assert.match(stderr, /redirect-loop/);
  });

  test('a redirect brings a second server nothing of the first', async (t) => {
    const second = await serve(t, { '/': 'second' });
    const first = await serve(t, { '/': redirect(second.url(), 307, { 'set-cookie': 'id=private' }) });
    const options = { headers: { authorization: 'Bearer private', 'x-own': 'private' }, cookies: { a: 'private' } };
    const settings = { DEFAULT_REQUEST_HEADERS: { 'x-team': 'private' } };
    const { items } = await crawlSites(t, [{ url: first.url(), ...options }], { settings });
    assert.deepEqual(texts(items), ['second']);
    assert.equal(JSON.stringify(first.pages()).match(/private/g).length, 4);
    assert.doesNotMatch(JSON.stringify(second.requests), /private/);
  });

  test('a bomb, a trickle and a short body each fail by name', async (t) => {
    const site = await serve(t, {
      '/bomb': { headers: { 'content-encoding': 'gzip' }, body: gzipSync(Buffer.alloc(5_000_000)) },
      '/trickle': (_request, response) => {
        const timer = setInterval(() => response.write('x'), 50);
        response.on('close', () => clearInterval(timer));
      },
      '/short': (_request, response) => {
        response.writeHead(200, { 'content-length': 99 }).write('part', () => response.destroy());
      },
    });
    const requests = [
      site.url('/bomb'),
      site.url('/short'),
      { url: site.url('/trickle'), meta: { downloadTimeout: 1 } },
    ];
    const { items, code } = await crawlSites(t, requests, { settings: { DOWNLOAD_MAXSIZE: 100_000, RETRY_TIMES: 1 } });
    assert.deepEqual([reasons(items), items.length, code], [['timeout', 'too-large', 'truncated'], 3, 3]);
    assert.deepEqual(['/bomb', '/short'].map(site.hits), [1, 2]);
  });

  test('a charset in a meta tag, in a BOM or spelt latin1 gives the right text', async (t) => {
    const site = await serve(t, {
      '/meta': Buffer.from('<meta charset="windows-1251"><p>\xe4\xe0</p>', 'latin1'),
      '/bom': {
        headers: { 'content-type': 'text/html; charset=latin1' },
        body: Buffer.from('\uFEFF<p>é</p>', 'utf16le'),
      },
      '/latin1': {
        headers: { 'content-type': 'text/html; charset=latin1' },
        body: Buffer.from('<p>\x80</p>', 'latin1'),
      },
    });
    const { items } = await crawlSites(t, ['/meta', '/bom', '/latin1'].map(site.url));
    assert.deepEqual(texts(items), ['<meta charset="windows-1251"><p>да</p>', '<p>é</p>', '<p>€</p>']);
  });

  test('requests are the same by body and by query, and not by a trailing slash', async (t) => {
    const site = await serve(t, ({ path, body }) => path + body);
    const posts = ['1', '2', '3', '3'].map((body) => ({ url: site.url('/p'), method: 'POST', body }));
    const gets = ['/x', '/x/', '/q?a=1&b=2', '/q?b=2&a=1', '/q?a=1&b=2#top'].map(site.url);
    const { items } = await crawlSites(t, [...posts, ...gets]);
    assert.deepEqual(texts(items), ['/p1', '/p2', '/p3', '/q', '/x', '/x/']);
    assert.equal(site.pages().length, 6);
  });

  test('neither a link nor a redirect reads a local file', async (t) => {
    const site = await serve(t, { '/': `<a href="${import.meta.url}">`, '/moved': redirect(import.meta.url) });
    const { items, stderr } = await crawlSites(t, ['/', '/moved'].map(site.url));
    assert.deepEqual([items.length, reasons(items)], [2, ['local-file']]);
    assert.match(stderr, /Skipped file:/);
  });

  test('a host that cannot be reached fails the run', async (t) => {
    const { items, code } = await crawlSites(t, [`${await closedOrigin()}/`], { settings: { RETRY_TIMES: 1 } });
    assert.deepEqual([reasons(items), code], [['unreachable'], 3]);
  });

  test('proxies come from the environment, and their password is not logged', needsProgram('openssl'), async (t) => {
    const proxy = await serveProxy(t, 'me:hunter2');
    const secure = await serveTls(t, ({ headers }, response) =>
      response.end(headers['proxy-authorization'] ?? 'secure'),
    );
    const direct = await serve(t, { '/': 'direct' });
    const plain = await serve(t, {});
    const url = proxy.origin.replace('//', '//me:hunter2@');
    const env = {
      https_proxy: url,
      HTTP_PROXY: url,
      NO_PROXY: direct.origin.slice(7),
      NODE_EXTRA_CA_CERTS: secure.certificate,
    };
    const urls = [`${secure.origin}/`, direct.url(), plain.url()];
    const { items, stderr } = await crawlSites(t, urls, { env, settings: { LOG_LEVEL: 'DEBUG' } });
    assert.deepEqual(texts(items), ['direct', `proxied ${plain.url()}`, 'secure']);
    assert.ok(proxy.requests.some(({ method }) => method === 'CONNECT'));
    assert.doesNotMatch(stderr, /hunter2/);
  });

  test('a dead proxy in the pool loses no page', async (t) => {
    const [site, proxy] = [await serve(t, {}), await serveProxy(t)];
    const urls = Array.from({ length: 20 }, (_, index) => site.url(`/${index}`));
    const { items, code } = await crawlSites(t, urls, {
      settings: { PROXY_URLS: [await closedOrigin(), proxy.origin] },
    });
    assert.deepEqual([items.length, reasons(items), code], [20, [], 0]);
  });

  test('a retry in a later run may still reach the private host that the crawl started on', async (t) => {
    const site = await serve(t, { '/': '<a href="/a">', '/a': () => (site.hits('/a') > 1 ? 'a' : 503) });
    const { app } = await crawlSites(t, [site.url()], { settings: { RETRY_TIMES: 0 } });
    const { code, stderr } = await app.run(['retry', 'sites']);
    assert.deepEqual([code, site.hits('/a')], [0, 2], stderr);
  });

  test('a second run with the cache asks the site for nothing', async (t) => {
    const site = await serve(t, { '/': redirect('/a'), '/a': '<a href="/b">', '/b': 'b' });
    const first = await crawlSites(t, [site.url()], { settings: { HTTPCACHE_ENABLED: true } });
    const asked = site.requests.length;
    const second = await first.again('-s', 'DOWNLOAD_DELAY=100');
    assert.deepEqual([second.items, second.items.length, site.requests.length], [first.items, 2, asked]);
  });
});
