import assert from 'node:assert/strict';
import { test } from 'node:test';
import { browsersOf, isRunning, needsChromium } from '../support/browser.ts';
import { catalogue, expectExit } from '../support/catalogue.ts';

test('a thread renders pages, and closes its browser', needsChromium, async (t) => {
  const spider = `
    *start() { yield new Request(this.args.url + 'p/1', { browser: true }); }
    *parse(response) { yield { id: Number(response.css('p::text').get()) }; }`;
  const shop = await catalogue(t, { spider });
  let browsers = [];
  shop.state.page = () => {
    browsers = browsersOf(running.child.pid);
    return "<p></p><script>document.querySelector('p').textContent = 6 * 7</script>";
  };
  const running = shop.start('--workers', '1');
  expectExit(await running.done, 0);
  assert.deepEqual(shop.ids(), [42]);
  assert.deepEqual(browsers.map(isRunning), [false]);
});
