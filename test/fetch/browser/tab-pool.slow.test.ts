import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { describe, test } from 'node:test';
import { browsersOf, isRunning, needsChromium } from '../../support/browser.ts';
import { serve } from '../../support/site.ts';
import { open } from './open-transport.ts';

describe('the pool', needsChromium, () => {
  test('bounds pages, and recycles the browser without losing a login', async (t) => {
    const { fetch, get, close } = open({ BROWSER_MAX_PAGES: 1, BROWSER_RECYCLE_PAGES: 2 });
    t.after(close);
    const site = await serve(t, { '/': '<script>document.write("token " + localStorage.token)</script>' });
    const first = await fetch(site.url());
    const [browserId] = browsersOf(process.pid);
    const waiting = [get(site.url()), get(site.url())];
    await first.rendered.page.evaluate('localStorage.token = "abc"');
    assert.equal(site.hits('/'), 1);
    await first.close({ failed: false });
    for (const { body } of await Promise.all(waiting)) assert.match(body, /token abc/);
    assert.equal(isRunning(browserId), false);

    const { rendered } = await fetch(site.url());
    assert.equal(rendered.hasCrashed, false);
    process.kill(browsersOf(process.pid)[0], 'SIGKILL');
    await assert.rejects(rendered.page.waitForSelector('#never'));
    assert.equal(rendered.hasCrashed, true);
  });

  test('gives up on a page that is stuck, and on a browser that is', async (t) => {
    const { get, close, failedPages } = open({ DOWNLOAD_TIMEOUT: 3, BROWSER_KEEP_FAILURES: 1 });
    t.after(close);
    const site = await serve(t, { '/': 'Fine', '/loop': '<p>Stuck</p><script>for (;;);</script>' });
    await assert.rejects(get(site.url('/loop')), { reason: 'timeout', message: /kept as \S+\.html and \S+\.png/ });
    await assert.rejects(get(site.url(), { browser: { waitFor: '[' } }), { message: /selector\.$/ });
    assert.equal(readdirSync(failedPages).length, 2);

    await get(site.url());
    const [browserId] = browsersOf(process.pid);
    process.kill(browserId, 'SIGSTOP');
    await assert.rejects(get(site.url()), { transient: true });
    assert.equal(isRunning(browserId), false);
    assert.match((await get(site.url())).body, /Fine/);
  });
});
