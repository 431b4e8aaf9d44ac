import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { FetchError } from '../../src/fetch/transport.ts';
import { gateFor, scriptedTransport, textOf } from '../support/fetching.ts';

const HOST = 'shop.test';
const PAGE = { url: `http://${HOST}/`, depth: 1 };

function visit(gate, receipt = {}, request = PAGE) {
  assert.equal(gate.admit(request).kind, 'go');
  gate.settle(request, { status: 200, latencyMs: 1, bytes: 0, ...receipt });
}

/** Stops the clock that pacing reads. */
function stopClock(t) {
  const clock = { now: 1000 };
  t.mock.method(performance, 'now', () => clock.now);
  return clock;
}

test('a full host waits, and is woken when a place is free', (t) => {
  const gate = gateFor(t, { CONCURRENT_REQUESTS_PER_DOMAIN: 2 });
  gate.admit(PAGE);
  gate.admit(PAGE);
  assert.deepEqual([gate.waitMs(HOST), gate.waitMs('other.test'), gate.woken], [Infinity, 0, []]);
  gate.settle(PAGE, undefined);
  assert.deepEqual([gate.waitMs(HOST), gate.woken], [0, [HOST]]);
});

test('DOWNLOAD_DELAY spaces requests, and DOWNLOAD_SLOTS overrides it by host', (t) => {
  const clock = stopClock(t);
  const gate = gateFor(t, { DOWNLOAD_DELAY: 2, DOWNLOAD_SLOTS: { 'slow.test': { delay: 9, concurrency: 1 } } });
  const slow = { url: 'http://slow.test:81/', depth: 1 };
  visit(gate);
  gate.admit(slow);
  assert.equal(gate.waitMs('slow.test:81'), Infinity);
  gate.settle(slow, undefined);
  clock.now += 500;
  assert.deepEqual([gate.waitMs(HOST), gate.waitMs('slow.test:81')], [1500, 8500]);
});

test('a cached response, a local file and an offline run are not paced', (t) => {
  const gate = gateFor(t, { DOWNLOAD_DELAY: 60 });
  const offline = gateFor(t, { DOWNLOAD_DELAY: 60 }, { offline: true });
  visit(gate, { stored: true });
  visit(gate, {}, { url: 'file:///page.html' });
  visit(offline);
  assert.deepEqual([gate.waitMs(HOST), gate.waitMs(''), offline.waitMs(HOST)], [0, 0, 0]);
});

test('Retry-After pauses the host, up to a limit and across a restart', (t) => {
  stopClock(t);
  t.mock.method(Date, 'now', () => Date.UTC(2030, 0, 1));
  const cases = [
    [429, '7', 7000],
    [503, 'Tue, 01 Jan 2030 00:00:09 GMT', 9000],
    [503, 'Tue Jan  1 00:00:09 2030', 9000],
    [503, 'Mon, 31 Dec 2029 00:00:00 GMT', 0],
    [429, '99999999999', 300_000],
    [429, 'soon', 1000],
    [503, '-5', 0],
    [200, '7', 0],
  ];
  for (const [status, retryAfter, expectedMs] of cases) {
    const store = new Map();
    const gate = gateFor(t, {}, { store });
    visit(gate, { status, retryAfter });
    const waits = [gate.waitMs(HOST), gateFor(t, {}, { store }).waitMs(HOST), gate.waitMs('other.test')];
    assert.deepEqual(waits, [expectedMs, expectedMs, 0], retryAfter);
  }
});

test('AutoThrottle follows the latency, within its bounds', (t) => {
  const clock = stopClock(t);
  const gate = gateFor(t, { AUTOTHROTTLE_ENABLED: true, AUTOTHROTTLE_START_DELAY: 4, DOWNLOAD_DELAY: 1 });
  const answers = [
    [200, 0],
    [500, 0],
    [200, 0],
    [200, 0],
    [200, 8000],
    [500, 90_000],
  ];
  const delays = answers.map(([status, latencyMs]) => {
    clock.now += gate.waitMs(HOST);
    visit(gate, { status, latencyMs });
    return gate.waitMs(HOST);
  });
  assert.deepEqual(delays, [2000, 2000, 1000, 1000, 8000, 60_000]);
});

test('a pause outlives the clearing away of idle hosts', (t) => {
  const gate = gateFor(t, { CONCURRENT_REQUESTS_PER_DOMAIN: 1 });
  visit(gate, { status: 429, retryAfter: '100' });
  gate.admit({ url: 'http://busy.test/', depth: 1 });
  for (let index = 0; index < 10_000; index++) visit(gate, {}, { url: `http://host${index}.test/`, depth: 1 });
  assert.ok(gate.waitMs(HOST) > 50_000);
  assert.equal(gate.waitMs('busy.test'), Infinity);
});

test('three retries take two to three seconds, and later ones are capped', (t) => {
  const backoff = (retries) => gateFor(t).backoffMs({ ...PAGE, retries });
  const totalMs = backoff(0) + backoff(1) + backoff(2);
  assert.ok(totalMs >= 2000 && totalMs <= 3000);
  assert.ok(backoff(2000) < 40_000);
});

test('a side fetch goes before the frontier, which is woken after it', async (t) => {
  const gate = gateFor(t, { CONCURRENT_REQUESTS_PER_DOMAIN: 1 }, { transport: scriptedTransport(() => 'side') });
  gate.admit(PAGE);
  const fetching = gate.fetch(PAGE);
  gate.settle(PAGE, undefined);
  assert.equal(gate.waitMs(HOST), Infinity);
  assert.equal(textOf(await fetching), 'side');
  assert.deepEqual([gate.waitMs(HOST), gate.woken], [0, [HOST]]);
});

test('a side fetch retries, and then gives the last reply', async (t) => {
  const transport = scriptedTransport(() => {
    if (transport.orders.length === 1) throw new FetchError('timeout', 'Slow', { transient: true });
    return { status: 500 };
  });
  const { status } = await gateFor(t, { RETRY_TIMES: 2 }, { transport, offline: true }).fetch(PAGE);
  assert.deepEqual([status, transport.orders.length], [500, 3]);
});

test('closing ends the side fetches that wait', async (t) => {
  const gate = gateFor(t, { DOWNLOAD_DELAY: 600 }, { transport: scriptedTransport() });
  visit(gate);
  const fetching = gate.fetch(PAGE);
  await nextTurn();
  gate.close();
  await assert.rejects(fetching, { reason: 'closed' });
});

test('the delay counts from the end of the first request of each kind, which may have left late', (t) => {
  const clock = stopClock(t);
  const gate = gateFor(t, { DOWNLOAD_DELAY: 2 });
  for (const request of [PAGE, { ...PAGE, browser: {} }]) {
    gate.admit(request);
    clock.now += 5000;
    assert.equal(gate.waitMs(HOST), Infinity);
    gate.settle(request, undefined);
    assert.equal(gate.waitMs(HOST), 2000);
    clock.now += 2000;
  }
  gate.admit(PAGE);
  assert.equal(gate.waitMs(HOST), 2000);
});

test('a fetch outside the frontier obeys RETRY_ENABLED, dont_retry and dont_redirect', async (t) => {
  for (const [settings, meta, status] of [
    [{ RETRY_ENABLED: false }, {}, 500],
    [{}, { dont_retry: true }, 500],
    [{}, { dontRedirect: true }, 302],
  ]) {
    const transport = scriptedTransport(() => ({ status, headers: { location: '/next' } }));
    const reply = await gateFor(t, settings, { transport }).fetch({ ...PAGE, meta });
    assert.deepEqual([reply.status, transport.orders.length], [status, 1]);
  }
});
