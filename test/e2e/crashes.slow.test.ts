import { describe, test } from 'node:test';
import { catalogue } from '../support/catalogue.ts';
import {
  assertFailedUntilFixed,
  assertSecondSignalEnds,
  assertStallFails,
  block,
  KILL,
  LOOP,
  runToEnd,
  SETTINGS,
  STALL,
  spiderWith,
} from '../support/crashes.ts';

describe('a page that ends the process fails by name, and the rest go on', () => {
  test('by a crash in a worker thread', async (t) => {
    const shop = await catalogue(t, { count: 6, spider: spiderWith(KILL), settings: { ...SETTINGS, WORKERS: 1 } });
    await assertFailedUntilFixed(shop, (await runToEnd(shop)).log);
  });
});

describe('code that computes for ever', { concurrency: true }, () => {
  const CASES = {
    'after a wait': { spider: spiderWith(`while (true) await ${block(20)}`, 'async *'), runs: 2 },
    'in a worker thread': { spider: spiderWith(STALL), runs: 1, settings: { WORKERS: 1 } },
    'past the time limit': {
      spider: spiderWith(`while (true) ${block(20)}`),
      runs: 2,
      settings: { CALLBACK_TIMEOUT: 600, CLOSESPIDER_TIMEOUT: 5 },
    },
  };
  for (const [name, stall] of Object.entries(CASES)) test(`${name} fails its page`, (t) => assertStallFails(t, stall));

  test('is ended by a second SIGINT', (t) => assertSecondSignalEnds(t, { signal: 'SIGINT', code: 130, work: LOOP }));
});
