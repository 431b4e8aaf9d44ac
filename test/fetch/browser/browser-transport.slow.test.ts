import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { ENDLESS_LIST, json, needsChromium, rows, until } from '../../support/browser.ts';
import { needsProgram } from '../../support/needs.ts';
import { scratchFolder } from '../../support/project.ts';
import { redirect, serve } from '../../support/site.ts';
import { MAX_BYTES, open } from './open-transport.ts';

function cookie(name, value) {
  return { name, value, domain: '127.0.0.1', path: '/', expires: -1, httpOnly: false, secure: false, sameSite: 'Lax' };
}

describe('rendering', needsChromium, () => {
  const { fetch, get, close, failedPages, warnings } = open();
  after(close);

  test('waits for requests and timers, but not for a clock, and keeps the JSON', async (t) => {
    const site = await serve(t, {
      '/': `<h1>Café</h1><p id="out"></p><script>
        (function tick() { setTimeout(tick, 100); })();
        fetch('/unread');
        setTimeout(async () => { out.textContent = (await (await fetch('/api')).json()).name; }, 300);
      </script>`,
      '/unread': { headers: { 'cache-control': 'no-store', 'content-type': 'text/plain' }, body: 'ok' },
      '/api': () => sleep(300, json({ name: 'thé' })),
    });
    const { body, status, rendered } = await get(site.url());
    assert.equal(status, 200);
    assert.match(body, /Café.*<p id="out">thé</);
    assert.deepEqual(rendered.jsonReplies, [{ url: site.url('/api'), status: 200, data: { name: 'thé' } }]);
    assert.deepEqual(warnings, []);
    assert.match(site.requests[0].headers['user-agent'], /^crawlpipe\//);
  });

  test('waits for a selector, except on an error page', async (t) => {
    const site = await serve(t, {
      '/': '<body><script>setInterval(() => { document.body.className = "late"; }, 400)</script>',
      '/gone': { status: 404, body: 'Gone' },
      '/private': { status: 401, headers: { 'www-authenticate': 'Basic realm="x"' }, body: 'No' },
    });
    const browser = { waitFor: 'body.late' };
    assert.match((await get(site.url(), { browser })).body, /class="late"/);
    assert.equal((await get(site.url('/gone'), { browser })).status, 404);
    assert.equal((await get(site.url('/empty'), { browser })).status, 404);
    assert.equal((await get(site.url('/private'), { browser })).status, 401);
    await assert.rejects(get(site.url(), { browser: { waitfor: 'p' } }), /Did you mean waitFor/);
    await assert.rejects(get(site.url(), { browser: { waitFor: 500 } }), /must be a CSS selector, got 500/);
    await assert.rejects(get(site.url(), { browser: { waitFor: 'p[' } }), /not a valid selector/);
  });

  test('blocks by type and URL without the page noticing, and caches what it loads', async (t) => {
    const site = await serve(t, {
      '/': '<img src="/photo" onerror="this.src = 0"><script src="/app.js"></script><script src="/ads/a.js"></script>',
      '/app.js': { headers: { 'content-type': 'text/javascript', 'cache-control': 'max-age=600' }, body: '1' },
    });
    assert.match((await get(site.url())).body, /src="\/photo"/);
    assert.deepEqual([site.hits('/photo'), site.hits('/ads/a.js')], [0, 1]);
    site.requests.length = 0;
    await get(site.url(), { browser: { block: ['/ads/*.js', '/0'] } });
    assert.deepEqual([site.hits('/photo'), site.hits('/ads/a.js'), site.hits('/app.js')], [1, 0, 0]);
  });

  test('scrolls a given number of times, in the page or in a panel', async (t) => {
    const site = await serve(t, {
      '/': ENDLESS_LIST,
      '/panel': `<div style="height: 400px; overflow: auto">${ENDLESS_LIST}</div>`,
      '/rows': (request) => rows(request, 1000),
    });
    for (const path of ['/', '/panel']) {
      const { rendered } = await get(site.url(path), { browser: { scroll: 2 } });
      assert.equal(rendered.jsonReplies.flatMap(({ data }) => data).length, 120);
    }
  });

  test('gives redirects back, by status or by script, with their cookies', async (t) => {
    const site = await serve(t, {
      '/login': redirect('/home', 302, { 'set-cookie': 'id=7; HttpOnly' }),
      '/script': '<script>location = "/home#top"</script>',
      '/refresh': '<meta http-equiv="refresh" content="5.5; url=/home">',
    });
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    const raw = await get(site.url('/login'), { method: 'POST', headers, body: 'user=ann' });
    assert.deepEqual([raw.status, raw.headers.location], [302, '/home']);
    assert.deepEqual(raw.cookies, [{ ...cookie('id', '7'), httpOnly: true }]);
    assert.deepEqual([site.requests[0].method, site.requests[0].body], ['POST', 'user=ann']);
    assert.equal((await get(site.url('/script'))).headers.location, site.url('/home#top'));
    assert.equal((await get(site.url('/refresh'))).headers.location, site.url('/home'));
    assert.equal(site.hits('/home'), 0);
  });

  test('lets a page reload itself, and renders each fragment afresh', async (t) => {
    const site = await serve(t, {
      '/': () => (site.hits('/') === 1 ? { status: 503, body: '<script>location.reload()</script>' } : '<p>In</p>'),
      '/app': '<script>document.write("at " + location.hash)</script>',
    });
    const { status, body } = await get(site.url());
    assert.deepEqual([status, body.includes('<p>In</p>')], [200, true]);
    assert.match((await get(site.url('/app#/a'))).body, /at #\/a/);
    assert.match((await get(site.url('/app#/b'))).body, /at #\/b/);
  });

  test("keeps the order's headers to its origin", async (t) => {
    const other = await serve(t, () => '');
    const site = await serve(t, {
      '/': `<script src="${other.url('/direct')}"></script><script src="/away"></script>
        <iframe src="/frame"></iframe><script>fetch('/api')</script>`,
      '/away': redirect(other.url('/script')),
      '/frame': redirect(other.url('/frame')),
    });
    const headers = { 'x-key': 'secret', authorization: 'Bearer secret', referer: site.url('/from') };
    await get(site.url(), { headers });
    assert.equal(site.requests[0].headers.referer, site.url('/from'));
    for (const path of ['/', '/api']) {
      assert.equal(site.requests.find((request) => request.path === path).headers['x-key'], 'secret');
    }
    assert.deepEqual([other.hits('/direct'), other.hits('/script'), other.hits('/frame')], [1, 1, 1]);
    assert.doesNotMatch(JSON.stringify(other.requests), /secret/);

    site.requests.length = 0;
    await get(site.url());
    assert.doesNotMatch(JSON.stringify(site.requests), /secret/);
  });

  test("sends cookies to another port only where the page's script asks for that", async (t) => {
    const other = await serve(t, ({ path }) => (path === '/frame' ? '<script>fetch("/inner")</script>' : ''));
    const site = await serve(t, {
      '/': {
        headers: { 'set-cookie': 'fresh=2' },
        body: `<img src="${other.url('/image')}"><script src="/away"></script><iframe src="${other.url('/frame')}"></iframe>
          <script>fetch('${other.url('/api')}', { mode: 'no-cors', credentials: 'include' })</script>`,
      },
      '/away': redirect(other.url('/script')),
    });
    const raw = await fetch(site.url(), { cookies: [cookie('id', '1')], browser: { block: [] } });
    await until(() => other.requests.length === 5);
    await raw.close({ failed: false });
    const withCookies = ({ requests }) => requests.filter(({ headers }) => headers.cookie).map(({ path }) => path);
    assert.deepEqual([withCookies(site), withCookies(other)], [['/', '/away'], ['/api']]);
  });

  test('gives what is not HTML as its bytes', async (t) => {
    const bytes = Buffer.from([0, 255, 254, 10]);
    const site = await serve(t, {
      '/data': { headers: { 'content-type': 'application/json', 'content-encoding': 'gzip' }, body: gzipSync('[1]') },
      '/file': { headers: { 'content-type': 'application/pdf', 'content-disposition': 'attachment' }, body: bytes },
      '/none': 204,
    });
    assert.equal((await get(site.url('/data'))).body.toString(), '[1]');
    assert.deepEqual((await get(site.url('/file'), { cookies: [cookie('id', '7')] })).body, bytes);
    assert.equal(site.requests.at(-1).headers.cookie, 'id=7');
    assert.equal((await get(site.url('/none'))).status, 204);
  });

  test('refuses a body that is too large or cut short', async (t) => {
    const body = gzipSync(' '.repeat(2 * MAX_BYTES));
    const site = await serve(t, (request, response) => {
      const headers = { 'content-type': request.query.get('type') };
      if (request.path === '/large') return { headers: { ...headers, 'content-encoding': 'gzip' }, body };
      if (request.path === '/short') headers['content-length'] = 9000;
      response.writeHead(200, headers).write('<p>half</p>'.repeat(200));
      setTimeout(() => response.destroy(), 100);
    });
    await assert.rejects(get(site.url('/large?type=application/json')), { reason: 'too-large' });
    for (const type of ['text/html', 'text/csv']) {
      await assert.rejects(get(site.url(`/large?type=${type}`)), { reason: 'too-large', transient: false });
      await assert.rejects(get(site.url(`/short?type=${type}`)), { reason: 'truncated', transient: true });
      await assert.rejects(get(site.url(`/chunked?type=${type}`)), { reason: 'truncated' });
    }
  });

  test('does not let a page that was open for long undo a newer cookie', async (t) => {
    const site = await serve(t, { '/': 'Hello', '/renew': { headers: { 'set-cookie': 'id=new' }, body: 'Renewed' } });
    const cookies = [cookie('id', 'old')];
    const slow = await fetch(site.url(), { cookies });
    assert.equal(site.requests[0].headers.cookie, 'id=old');
    assert.deepEqual((await get(site.url('/renew'), { cookies })).cookies, [cookie('id', 'new')]);
    assert.deepEqual(await slow.close({ failed: false }), []);
    await get(site.url('/?after-logout'), { cookies: [] });
    assert.equal(site.requests.find(({ url }) => url === '/?after-logout').headers.cookie, undefined);
  });

  test('keeps separate jars apart', async (t) => {
    const site = await serve(t, { '/': '<script>fetch("/api")</script>' });
    await Promise.all(['ann', 'bob'].map((jar) => get(site.url(`/?${jar}`), { jar, cookies: [cookie('id', jar)] })));
    const calls = site.requests.filter(({ path }) => path === '/api');
    const seen = calls.map(({ headers }) => `${new URL(headers.referer).search} ${headers.cookie}`);
    assert.deepEqual(seen.sort(), ['?ann id=ann', '?bob id=bob']);
  });

  test('closes a page that the spider has used, and keeps it on disk if the spider failed', async (t) => {
    const site = await serve(t, { '/': '<p>Evidence</p>' });
    const raw = await fetch(site.url());
    const { page } = raw.rendered;
    await raw.close({ failed: true });
    await until(() => page.isClosed());
    const name = readdirSync(failedPages).find((file) => readFileSync(join(failedPages, file)).includes('Evidence'));
    assert.equal(readFileSync(join(failedPages, name.replace('.html', '.png'))).toString('latin1', 1, 4), 'PNG');
  });

  test('logs in to a proxy', async (t) => {
    const expected = `Basic ${btoa('ann:p@ss')}`;
    const proxy = await serve(t, ({ headers, path }) => {
      if (headers['proxy-authorization'] !== expected)
        return { status: 407, headers: { 'proxy-authenticate': 'Basic realm="p"' } };
      return path === '/' ? `<script src="/app.js"></script><script src="${proxy.url('/private.js')}"></script>` : '';
    });
    const through = (user) => ({ proxy: proxy.origin.replace('//', `//${user}@`), allowPrivate: false });
    assert.equal((await get('http://shop.test/', through('ann:p%40ss'))).status, 200);
    assert.ok(proxy.requests.some(({ path, headers }) => path === '/app.js' && headers['proxy-authorization']));
    assert.equal(proxy.hits('/private.js'), 0);
    await assert.rejects(get('http://shop.test/', through('ann:wrong')), { reason: 'proxy-auth' });
  });

  test('keeps a public page and all that it loads away from private addresses and files', async (t) => {
    const inside = await serve(t, () => 'Inside');
    const named = inside.origin.replace('127.0.0.1', 'intranet.test');
    const site = await serve(t, {
      '/': `<script src="${inside.origin}"></script><iframe src="${named}"></iframe><script src="/away"></script>
        <script>new WebSocket('${named.replace('http', 'ws')}').onclose = () => document.body.id = 'refused'</script>`,
      '/away': redirect(named),
    });
    const prepared = { allowPrivate: false, browser: { waitFor: '#refused' } };
    assert.equal((await get(site.origin.replace('127.0.0.1', 'shop.test'), prepared)).status, 200);
    await assert.rejects(get(named, prepared), { reason: 'private-address', transient: false });
    await assert.rejects(get(inside.origin, prepared), { reason: 'private-address' });
    assert.deepEqual(inside.requests, []);

    const raw = await fetch(inside.url());
    await assert.rejects(raw.rendered.page.goto(import.meta.url), /ERR_ABORTED/);
    await raw.close({ failed: false });
    await assert.rejects(get(import.meta.url), { reason: 'unsupported-scheme' });
  });

  test('verifies certificates', needsProgram('openssl'), async (t) => {
    const file = join(scratchFolder(t), 'self-signed.pem');
    const options = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost'.split(' ');
    execFileSync('openssl', [...options, '-keyout', file, '-out', file], { stdio: 'ignore' });
    const server = createServer({ key: readFileSync(file), cert: readFileSync(file) }, (_, raw) => raw.end());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.after(() => server.close());
    await assert.rejects(get(`https://127.0.0.1:${server.address().port}/`), { reason: 'tls', transient: false });
  });
});
