import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { crawl, Spider } from '../../src/index.ts';
import { catalogue, expectExit } from '../support/catalogue.ts';
import { scratchFolder } from '../support/project.ts';
import { serve } from '../support/site.ts';

test("the summary has a destination's error once, however many of its tables wait", async (t) => {
  const site = await serve(t, { '/': 'tea' });
  const folder = scratchFolder(t);
  class Shop extends Spider {
    startUrls = [site.url()];
    tables = { first: {}, second: {} };
    *parse() {
      rmSync(join(folder, 'out'), { recursive: true, force: true });
      writeFileSync(join(folder, 'out'), '');
      yield* [this.item('first', { a: 1 }), this.item('second', { a: 1 })];
    }
  }
  const FEEDS = { [join(folder, 'out', '%(table)s.jsonl')]: {} };
  const error = await crawl(Shop, { STORAGE_DIR: folder, LOG_LEVEL: 'CRITICAL', FEEDS }).catch((thrown) => thrown);
  assert.equal(error.exitCode, 4);
  assert.equal(error.message.match(/kept in the journal/g).length, 2);
  assert.equal(error.message.match(/ENOTDIR|EEXIST/g).length, 1);
});

test('the advice to retry speaks of failed requests only if there are some', async (t) => {
  const pages = { '/': '<h1>Tea</h1>' };
  const site = await serve(t, pages);
  class Shop extends Spider {
    startUrls = [site.url()];
    *parse(response) {
      for (const name of response.css('h1::text').getall()) yield { name };
    }
  }
  const settings = { STORAGE_DIR: scratchFolder(t), LOG_LEVEL: 'CRITICAL' };
  await crawl(Shop, settings);
  pages['/'] = '<h2>Tea</h2>';
  await assert.rejects(crawl(Shop, settings), /fetches only the pages that were unexpectedly empty\./);
});

test("a row that the database refuses is rejected in its table's line, as in the total", async (t) => {
  const site = await serve(t, { '/': 'tea' });
  class Shop extends Spider {
    startUrls = [site.url()];
    tables = { products: { key: 'sku', writeMode: 'upsert' }, offers: {} };
    *parse() {
      for (const sku of ['a', 'b', null]) yield* [this.item('products', { sku, n: 1 }), this.item('offers', { sku })];
    }
  }
  const error = await crawl(Shop, { STORAGE_DIR: scratchFolder(t), LOG_LEVEL: 'CRITICAL' }).catch((thrown) => thrown);
  assert.match(error.message, /items: 6 = 5 exported \+ 0 dropped \+ 1 rejected/);
  assert.match(error.message, /products: 2 exported \+ 0 dropped \+ 1 rejected/);
  assert.match(error.message, /offers: 3 exported \+ 0 dropped \+ 0 rejected/);
  assert.deepEqual([error.stats['tables/products/exported'], error.stats['tables/products/rejected']], [2, 1]);
});

test('the items that a limit leaves out are put down to that limit, and not to their pages', async (t) => {
  const shop = await catalogue(t, { count: 5, settings: { WRITE_MODE: 'history', ITEM_KEY: 'id' } });
  expectExit(await shop.run(), 0);
  const log = expectExit(await shop.run('-s', 'CLOSESPIDER_PAGECOUNT=3'), 0);
  assert.deepEqual(log.match(/\d+ missing item.*/g), [
    '3 missing items not closed, as the run was cut short by closespider_pagecount',
  ]);
});
