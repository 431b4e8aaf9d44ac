import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { needsChromium } from '../support/browser.ts';
import { prepared, textOf, transportFor } from '../support/fetching.ts';
import { nameIn, pathFor, REPLIES } from '../support/odd-replies.ts';
import { CLOSED_REPLIES, ODD_REPLIES, PAGE, SOUND_REPLIES, serveRaw } from '../support/raw-sites.ts';
import { serve } from '../support/site.ts';

test('a connection is used again after a sound reply, and never after a malformed one', async (t) => {
  for (const [name, reply] of Object.entries({ ...SOUND_REPLIES, ...ODD_REPLIES })) {
    const site = await serveRaw(t, (socket) => socket.write(reply, 'latin1'));
    const transport = transportFor(t, { DOWNLOAD_TIMEOUT: 5 });
    for (let turn = 0; turn < 2; turn++) assert.equal(textOf(await transport.fetch(prepared(site.url()))), PAGE, name);
    assert.equal(site.sockets.length, name in SOUND_REPLIES ? 1 : 2, name);
  }
});

test('a reply reads the same when it comes a few bytes at a time', async (t) => {
  const site = await serveRaw(t, async (socket, path) => {
    const reply = REPLIES[nameIn(path)];
    const step = Math.ceil(reply.length / 150);
    for (let start = 0; start < reply.length; start += step) {
      await sleep(1, socket.write(reply.slice(start, start + step), 'latin1'));
    }
  });
  const read = async (name) =>
    assert.equal(textOf(await transportFor(t).fetch(prepared(site.url(pathFor(name))))), PAGE, name);
  await Promise.all(Object.keys({ ...SOUND_REPLIES, ...ODD_REPLIES }).map(read));
});

test('a malformed head keeps its headers', async (t) => {
  const reply = 'HTTP/1.1 302 Found\nLocation : /next\nSet-Cookie: a=1\nnoise\nSet-Cookie: b=2;\n Path=/\n\n';
  const site = await serveRaw(t, (socket) => socket.end(reply));
  const { status, headers } = await transportFor(t).fetch(prepared(site.url()));
  assert.deepEqual([status, headers], [302, { location: '/next', 'set-cookie': ['a=1', 'b=2; Path=/'] }]);
});

test('a status without a body needs none, whatever its length says', async (t) => {
  const site = await serveRaw(t, (socket, path) =>
    socket.write(`HTTP/1.1 ${path.slice(1)} X\r\nContent-Length: 9\r\n\r\n`),
  );
  for (const status of [204, 205, 304]) {
    const raw = await transportFor(t, { DOWNLOAD_TIMEOUT: 5 }).fetch(prepared(site.url(`/${status}`)));
    assert.deepEqual([raw.status, raw.body.length], [status, 0]);
  }
});

test('a body without a length that ends in a reset is no page, however soon the reset comes', async (t) => {
  const site = await serveRaw(t, (socket, path) => {
    const reset = () => socket.resetAndDestroy();
    socket.write(CLOSED_REPLIES['no length'], () => (path === '/soon' ? reset() : setTimeout(reset, 50)));
  });
  for (const path of ['/soon', '/late']) {
    const failure = { reason: /truncated|connection/, transient: true };
    await assert.rejects(transportFor(t).fetch(prepared(site.url(path))), failure, path);
  }
});

for (const [name, settings, more, options] of [
  ['over HTTP', {}, {}, {}],
  ['with IMPERSONATE', { IMPERSONATE: 'chrome' }, {}, {}],
  ['in the browser', {}, { browser: {} }, needsChromium],
]) {
  test(`part of a body is no page unless it was asked for, ${name}`, options, async (t) => {
    const site = await serve(t, ({ query }) => ({
      status: 206,
      headers: { 'content-range': `bytes 0-11/${query.get('of')}` },
      body: PAGE,
    }));
    const transport = transportFor(t, settings);
    const fetch = (size, headers = {}) => transport.fetch(prepared(site.url(`/?of=${size}`), { ...more, headers }));
    for (const size of [500, '*']) await assert.rejects(fetch(size), { reason: 'truncated', transient: true });
    assert.ok(textOf(await fetch(12)).includes(PAGE));
    assert.ok(textOf(await fetch(500, { range: 'bytes=0-11' })).includes(PAGE));
  });
}
