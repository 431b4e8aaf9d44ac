import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { CloseSpider, DropItem, Spider } from '../../src/index.ts';
import { runCallback, runStage } from '../../src/testing/index.ts';
import { scratchFolder } from '../support/project.ts';

class Shop extends Spider {
  customSettings = { CURRENCY: 'EUR' };

  *parse(response) {
    yield* response.followAll({ css: 'a', callback: this.product, cbKwargs: { id: 1 } });
  }

  async *product(response, { id }) {
    yield { id, name: response.css('h1::text').get(), region: this.args.region, currency: this.settings.CURRENCY };
    throw new CloseSpider('enough');
  }

  closure = (response) => response.follow('/', { callback: () => {} });
  unfit = () => ({ price: Promise.resolve(1) });
  many = () => Array.from({ length: 200_000 }, (_, id) => ({ id }));
}

test('runCallback gives the requests and items of a crawl', async (t) => {
  const { requests } = await runCallback(Shop, { url: 'https://shop.example/a/', body: '<a href="b">b</a>' });
  assert.deepEqual(requests, [
    {
      url: 'https://shop.example/a/b',
      callback: 'product',
      cbKwargs: { id: 1 },
      depth: 1,
      referer: 'https://shop.example/a/',
    },
  ]);
  const file = join(scratchFolder(t), 'page.html');
  writeFileSync(file, '<meta charset="latin1"><h1>thé</h1>', 'latin1');
  assert.deepEqual(await runCallback(Shop, { ...requests[0], file, args: { region: 'north' } }), {
    items: [{ id: 1, name: 'thé', region: 'north', currency: 'EUR' }],
    requests: [],
    closeReason: 'enough',
  });
  assert.equal((await runCallback(new Shop(), { callback: 'many', body: '' })).items.length, 200_000);
});

test('runCallback refuses what a crawl would', async () => {
  await assert.rejects(runCallback(Shop, { callback: 'closure', body: '' }), /must be a method of the spider/);
  await assert.rejects(runCallback(Shop, { callback: 'unfit', body: '' }), /price holds a promise/);
  await assert.rejects(runCallback(Shop, { callback: 'prodcut', body: '' }), /Did you mean product/);
  await assert.rejects(runCallback(Shop, {}), /body or file/);
});

test('runStage opens, sorts and closes, and leaves its input alone', async () => {
  const calls = [];
  class Price {
    constructor({ options }) {
      this.factor = options.factor;
    }
    openSpider = (spider) => calls.push(spider.name);
    closeSpider = () => calls.push('closed');
    async processItem(item) {
      if (item.price === 0) throw new DropItem('free');
      if (item.price > 0) return Object.assign(item, { price: item.price * this.factor });
    }
  }
  const input = [{ price: 1 }, { price: 0 }, { price: -1 }];
  const { items, dropped, rejected } = await runStage(Price, input, { options: { factor: 3 }, spider: Shop });
  assert.deepEqual([items, input[0], calls], [[{ price: 3 }], { price: 1 }, ['Shop', 'closed']]);
  assert.deepEqual(dropped, [{ item: { price: 0 }, stage: 'Price', reason: 'free' }]);
  assert.match(rejected[0].reason, /Price returned undefined/);
  assert.deepEqual((await runStage((item) => ({ ...item, b: 2 }), { a: 1 })).items, [{ a: 1, b: 2 }]);
});
