// Spiders whose fourth page ends or blocks the process, and what must follow from that.
import assert from 'node:assert/strict';
import { CATALOGUE_SPIDER, catalogue, expectExit, range, until } from './catalogue.ts';
import { spiderSource } from './project.ts';

export const SETTINGS = { CHECKS: { maxFailedRatio: null } };
export const LOOP = `/^(x+)+$/.test('x'.repeat(60) + '!')`;
export const block = (ms) => `Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ${ms})`;
/** The watchdog acts after 4.5 s at the earliest. Until shortly before, the thread is blocked at no cost to the machine. */
export const STALL = `${block(4300)}; ${LOOP}`;
export const KILL = `process.kill(process.pid, 'SIGKILL')`;
const OTHERS = [0, 1, 2, 4, 5];

export const spiderWith = (code, star = '*') => `${CATALOGUE_SPIDER}
  ${star}product(response, { id }) { if (id === 3) { ${code}; } yield { id }; }`;

/** Repeats the command as a scheduler would, with the run's number in `RUN`. Gives how often it had to, and the last log. */
export async function runToEnd(shop, nodeOptions) {
  const words = ['shop', '-a', `url=${shop.site.url()}`];
  for (let runs = 1; runs < 9; runs++) {
    const result = await shop.app.start(words, { nodeOptions, env: { RUN: String(runs) } }).done;
    if (result.code !== null && result.code !== 1) return { runs, log: expectExit(result, 0) };
  }
  assert.fail('The job never got past the page.');
}

export async function assertFailedUntilFixed(shop, log) {
  assert.deepEqual(shop.ids(), OTHERS);
  assert.match(log, /\(crashed\), first at .*\/p\/3/);

  shop.app.write('crawlers/shop.ts', spiderSource(CATALOGUE_SPIDER));
  shop.app.write('pipelines/own.js', 'export default (item) => item;');
  expectExit(await shop.app.run(['retry', 'shop']), 0);
  assert.deepEqual(shop.ids(), range(6));
}

/** `runs` is how often the command must be given. */
export async function assertStallFails(t, { spider, runs, settings }) {
  const shop = await catalogue(t, { count: 6, spider, settings: { ...SETTINGS, CALLBACK_TIMEOUT: 1, ...settings } });
  const ending = await runToEnd(shop);
  assert.equal(ending.runs, runs);
  assert.deepEqual(shop.ids(), OTHERS);
  assert.match(ending.log, /\/p\/3: .*computed/);
}

export async function assertSecondSignalEnds(t, { signal, code, work }) {
  const shop = await catalogue(t, { count: 6, spider: spiderWith(`console.error('looping'); ${work}`) });
  const { child, output, done } = shop.start();
  await until(() => output.stderr.includes('looping'));
  // Signals that come close together may arrive as one.
  const timer = setInterval(() => child.kill(signal), 200);
  t.after(() => clearInterval(timer));
  assert.doesNotMatch(expectExit(await done, code), /debugger/);
}
