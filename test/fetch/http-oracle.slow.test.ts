import assert from 'node:assert/strict';
import { test } from 'node:test';
import { chromium } from 'playwright';
import { needsChromium } from '../support/browser.ts';
import { prepared, textOf, transportFor } from '../support/fetching.ts';
import { findProgram } from '../support/needs.ts';
import { nameIn, pathFor, REPLIES } from '../support/odd-replies.ts';
import { ODD_REPLIES, PAGE, SOUND_REPLIES, serveRaw } from '../support/raw-sites.ts';

const serveReplies = (t) =>
  serveRaw(t, (socket, path) => socket.end(REPLIES[nameIn(path)] ?? SOUND_REPLIES['a length'], 'latin1'));

test('reads what Chromium reads, and refuses what it refuses', needsChromium, async (t) => {
  const site = await serveReplies(t);
  const browser = await chromium.launch({ executablePath: findProgram('chromium'), args: ['--no-proxy-server'] });
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(site.url());
  const transport = transportFor(t);
  const [theirs, ours] = [{}, {}];
  for (const name of Object.keys(REPLIES)) {
    const url = site.url(pathFor(name));
    const read = async (target) => {
      const reply = await fetch(target);
      return `${reply.status} ${await reply.text()}`;
    };
    theirs[name] = await page.evaluate(read, url).catch(() => 'refused');
    ours[name] = await transport.fetch(prepared(url)).then(
      (raw) => `${raw.status} ${textOf(raw)}`,
      () => 'refused',
    );
  }
  assert.deepEqual(ours, theirs);
  assert.equal(Object.values(ours).filter((result) => result === 'refused').length, 7);
});

test('the browser renders the malformed replies too', needsChromium, async (t) => {
  const site = await serveReplies(t);
  const transport = transportFor(t);
  for (const name of Object.keys(ODD_REPLIES)) {
    const raw = await transport.fetch(prepared(site.url(pathFor(name)), { browser: { waitFor: 'h1' } }));
    await raw.close({ failed: false });
    assert.ok(raw.body.includes(PAGE), name);
  }
});
