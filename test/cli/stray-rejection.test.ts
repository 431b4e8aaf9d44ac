import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { test } from 'node:test';
import { CATALOGUE_SPIDER, catalogue, expectExit } from '../support/catalogue.ts';

test('a rejected promise that nobody awaits fails the run, with its place and without secrets', async (t) => {
  const stray = "Promise.reject(new Error('refused ' + this.settings.SHOP_TOKEN)); yield { id";
  const { run } = await catalogue(t, { count: 3, spider: CATALOGUE_SPIDER.replace('yield { id', stray) });
  const log = expectExit(await run('-s', 'SHOP_TOKEN=hunter22'), 3);
  assert.match(log, /not awaited has failed: refused \*\*\* \(at crawlers\/shop\.ts:\d+\)/);
  assert.equal(log.match(/CRITICAL/g).length, 1);
  assert.match(log, /Run 1 of shop FAILED on a promise that was not awaited.*--fresh/s);
  assert.doesNotMatch(log, /interrupted/);
});

test('a resume does not make that run a good one', async (t) => {
  const stray = "if (this.settings.IS_BROKEN) Promise.reject(new Error('lost')); yield { id";
  const { app, run } = await catalogue(t, { count: 100, spider: CATALOGUE_SPIDER.replace('yield { id', stray) });
  expectExit(await run('-s', 'IS_BROKEN=1', '-O', 'out.jsonl'), 3);
  assert.match(expectExit(await run('-O', 'out.jsonl'), 3), /Resuming run 1.*not awaited has failed: lost/s);
  assert.equal(existsSync(app.path('out.jsonl')), false);
  expectExit(await run('-O', 'out.jsonl'), 0);
  assert.equal(app.jsonLines('out.jsonl').length, 100);
});
