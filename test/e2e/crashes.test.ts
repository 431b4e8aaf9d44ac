import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { CATALOGUE_SPIDER, catalogue, expectExit, productPage, range, until } from '../support/catalogue.ts';
import {
  assertFailedUntilFixed,
  assertSecondSignalEnds,
  assertStallFails,
  block,
  KILL,
  runToEnd,
  SETTINGS,
  STALL,
  spiderWith,
} from '../support/crashes.ts';

describe('a page that ends the process fails by name, and the rest go on', () => {
  // The first death is held against no page. The fifth run gets past this one only if each of the next three is.
  test('by a full heap, by a crash after a wait, and by one in a stage', async (t) => {
    const deaths = `const run = Number(process.env.RUN);
      if (run === 2) for (const all = []; ; ) all.push(new Array(1e5).fill(0.5));
      if (run !== 4) { await new Promise((done) => setTimeout(done, 20)); ${KILL}; }`;
    const shop = await catalogue(t, {
      count: 6,
      spider: spiderWith(deaths, 'async *'),
      settings: { ...SETTINGS, ITEM_PIPELINES: { own: 1 } },
      files: {
        'pipelines/own.js': `export default async (item) => { await 0; if (item.id === 3) ${KILL}; return item; };`,
      },
    });
    const { runs, log } = await runToEnd(shop, ['--max-old-space-size=64']);
    assert.equal(runs, 5);
    await assertFailedUntilFixed(shop, log);
  });
});

test('kills fail no page that is being downloaded, or whose callback waits', async (t) => {
  const spider = `${CATALOGUE_SPIDER}
    async *product(response, { id }) {
      if (id === 0 && response.text === 'wait') await new Promise(() => console.error('waiting'));
      yield { id };
    }`;
  const shop = await catalogue(t, { count: 2, spider, page: (id) => (id === 0 ? 'wait' : new Promise(() => {})) });
  // The first death is held against no page, and three more would fail one.
  for (const _kill of range(4)) {
    const { child, output, done } = shop.start();
    await until(() => output.stderr.includes('waiting'));
    await sleep(100);
    child.kill('SIGKILL');
    await done;
  }
  shop.state.page = productPage;
  expectExit(await shop.run(), 0);
  assert.deepEqual(shop.ids(), [0, 1]);
});

describe('code that computes for ever', { concurrency: true }, () => {
  test('in a generator fails its page', (t) => assertStallFails(t, { spider: spiderWith(STALL), runs: 2 }));

  test('is ended by a second SIGTERM', (t) =>
    assertSecondSignalEnds(t, { signal: 'SIGTERM', code: 143, work: block(Infinity) }));
});
