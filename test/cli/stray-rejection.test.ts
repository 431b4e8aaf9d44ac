import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CATALOGUE_SPIDER, catalogue, expectExit } from '../support/catalogue.ts';

test('a rejected promise that nobody awaits fails the run, with its place and without secrets', async (t) => {
  const stray = "if (id === 1) Promise.reject(new Error('refused ' + this.settings.SHOP_TOKEN)); yield { id";
  const { run } = await catalogue(t, { count: 3, spider: CATALOGUE_SPIDER.replace('yield { id', stray) });
  const log = expectExit(await run('-s', 'SHOP_TOKEN=hunter22'), 3);
  assert.match(log, /not awaited has failed: refused \*\*\* \(at crawlers\/shop\.ts:\d+\)/);
});
