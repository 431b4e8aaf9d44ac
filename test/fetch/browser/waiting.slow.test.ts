import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { json, needsChromium } from '../../support/browser.ts';
import { textOf } from '../../support/fetching.ts';
import { redirect, serve } from '../../support/site.ts';
import { open } from './open-transport.ts';

const DRAWN = '<body><script>document.body.append(document.createElement("main"))</script>';
const IF_NEEDED = { browser: { waitFor: 'main', ifNeeded: true } };
const isFromBrowser = ({ headers }) => headers['sec-fetch-dest'] === 'document';

test('ifNeeded starts no browser for what HTTP can give, and keeps the cookies', async (t) => {
  const transport = open({ BROWSER_EXECUTABLE: '/no/browser' });
  t.after(transport.close);
  const site = await serve(t, {
    '/': ({ headers }) => ({
      headers: { 'set-cookie': ['new=2', 'old=; Max-Age=0'] },
      body: `<main>${headers.cookie}`,
    }),
    '/moved': redirect('/'),
    '/data': json([]),
  });
  const old = { name: 'old', value: '1', domain: '127.0.0.1', path: '/', expires: -1, sameSite: 'Lax' };
  const cookies = [old, { ...old, name: 'foreign', domain: 'other.test' }];
  const raw = await transport.get(site.url(), { ...IF_NEEDED, cookies });
  assert.equal(textOf(raw), '<main>old=1');
  assert.deepEqual(
    raw.cookies.map(({ name, expires }) => `${name} ${expires}`),
    ['old 0', 'new -1'],
  );
  for (const [path, status] of [
    ['/moved', 302],
    ['/data', 200],
    ['/gone', 404],
  ]) {
    assert.equal((await transport.get(site.url(path), IF_NEEDED)).status, status);
  }
  await assert.rejects(transport.get(site.url(), { browser: { ifNeeded: true } }), { message: /needs waitFor/ });
});

describe('waiting for a page', needsChromium, () => {
  const transport = open({ DOWNLOAD_TIMEOUT: 20 });
  after(transport.close);

  test('ifNeeded renders the pages that lack the selector, and learns their kind', async (t) => {
    const site = await serve(t, ({ path }) => (path.startsWith('/app/') ? DRAWN : '<main>'));
    for (let page = 0; page < 6; page++) {
      for (const kind of ['app', 'text']) {
        const raw = await transport.get(site.url(`/${kind}/${page}`), IF_NEEDED);
        assert.deepEqual([textOf(raw).includes('<main>'), raw.rendered !== undefined], [true, kind === 'app']);
      }
    }
    const plain = site.requests.filter((request) => request.path.startsWith('/app/') && !isFromBrowser(request));
    assert.deepEqual(
      plain.map(({ path }) => path),
      ['/app/0', '/app/1', '/app/2'],
    );
  });

  test('ifNeeded renders what is refused to plain HTTP, and sends a POST once', async (t) => {
    const site = await serve(t, (request) => (isFromBrowser(request) ? DRAWN : 403));
    assert.equal((await transport.get(site.url(), IF_NEEDED)).status, 200);
    await transport.get(site.url('/form'), { ...IF_NEEDED, method: 'POST', body: 'a=1' });
    assert.equal(site.hits('/form'), 1);
  });

  test('waitFor sees into open shadow roots, also nested and late ones', async (t) => {
    const site = await serve(
      t,
      () => `<div id="outer"></div><script>
      const root = outer.attachShadow({ mode: 'open' });
      root.innerHTML = '<p></p>';
      setTimeout(() => (root.firstChild.attachShadow({ mode: 'open' }).innerHTML = '<b>late</b>'), 400);
    </script>`,
    );
    for (const waitFor of ['b', '#outer b']) {
      const raw = await transport.fetch(site.url(), { browser: { waitFor } });
      assert.equal(await raw.rendered.page.locator('b').count(), 1);
      await raw.close({ failed: false });
    }
  });

  test('window.stop() ends the load', async (t) => {
    const site = await serve(t, {
      '/parsing': '<h1>tea</h1><script>window.stop()</script><p>never',
      '/loading': '<h1>tea</h1><script>setTimeout(stop, 200)</script><script src="/hangs"></script>',
      '/fetching': '<h1>tea</h1><script>fetch("/hangs"); onload = () => setTimeout(stop, 100)</script>',
      '/hangs': () => {},
    });
    for (const path of ['/parsing', '/loading', '/fetching', '/parsing', '/parsing']) {
      for (const browser of [{}, { waitFor: 'h1' }]) {
        assert.match((await transport.get(site.url(path), { browser })).body, /<h1>tea/, path);
      }
    }
    assert.deepEqual(transport.warnings, []);
  });

  test('a page is incomplete if it lacks what its own site or a source of its data should have given', async (t) => {
    let script = '';
    const site = await serve(t, ({ path, query, socket }) => {
      if (path === '/') return `<script>(async () => { ${script} })()</script>`;
      if (path === '/broken') return void socket.destroy();
      if (path === '/hangs') return undefined;
      const status = path === '/flaky' && site.hits(path) === 1 ? 503 : Number(query.get('status') ?? 200);
      const headers = { 'access-control-allow-origin': '*', 'content-type': 'application/json' };
      return { status, headers, body: '1' };
    });
    const other = site.origin.replace('127.0.0.1', 'localhost');
    for (const [code, isIncomplete] of [
      ["fetch('/api?status=500')", true],
      ["fetch('/api?status=403', { method: 'POST' })", true],
      ["fetch('/broken')", true],
      ["fetch('/hangs')", true],
      ["document.head.append(Object.assign(document.createElement('script'), { src: '/app?status=503' }))", true],
      [`fetch('${other}/api?status=502')`, true],
      [`await (await fetch('${other}/api')).json(); fetch('${other}/api?status=401')`, true],
      ["await (await fetch('/api')).json(); fetch('/api?status=404'); fetch('/me?status=401')", false],
      ["await (await fetch('/page/1')).json(); fetch('/page/2?status=401')", true],
      ["await fetch('/flaky'); (await fetch('/flaky')).json()", false],
      [`fetch('${other}/broken'); fetch('${other}/track?status=500', { method: 'POST' })`, false],
    ]) {
      script = code;
      const { rendered } = await transport.get(site.url(), { timeoutSecs: code.includes('hangs') ? 4 : 20 });
      assert.equal(rendered.incomplete !== undefined, isIncomplete, code);
    }
    transport.warnings.splice(0);
  });

  test("a page's other failed requests are reported, but not those that were blocked or withdrawn", async (t) => {
    const site = await serve(t, {
      '/': `<script>
        for (const path of ['/refused', '/broken', '/blocked', '/fine']) fetch(path).catch(() => {});
        fetch('/withdrawn', { signal: AbortSignal.timeout(50) }).catch(() => {});
      </script>`,
      '/refused': 401,
      '/broken': 404,
      '/withdrawn': () => {},
      '/fine': json(1),
    });
    for (let turn = 0; turn < 2; turn++) await transport.get(site.url(), { browser: { block: ['/blocked'] } });
    const [warning, ...more] = transport.warnings.splice(0);
    assert.deepEqual([warning.match(/\/[a-z]+(?= \()/g).sort(), more], [['/broken', '/refused'], []]);
    const waiting = transport.get(site.url(), { browser: { waitFor: 'main' }, timeoutSecs: 2 });
    await assert.rejects(waiting, { reason: 'timeout', message: /refused \(HTTP 401\)/ });
  });
});
