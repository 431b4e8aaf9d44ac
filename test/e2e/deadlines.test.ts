import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { CATALOGUE_SPIDER, catalogue, expectExit, productPage } from '../support/catalogue.ts';
import { assertHangEnds, HANG, QUICK, STAGE, stage } from '../support/hanging-code.ts';

/** Gives the URL of a file that never ends. */
async function dripping(t) {
  const radio = createServer((request, response) => {
    if (request.url === '/robots.txt') return response.end();
    const timer = setInterval(() => response.write('x'), 100);
    response.on('close', () => clearInterval(timer));
  }).listen(0, '127.0.0.1');
  t.after(() => radio.close());
  await once(radio, 'listening');
  return `http://127.0.0.1:${radio.address().port}/live.mp3`;
}

/** The process must end by itself in spite of what hangs, so it is one of its own. */
async function outcomeOf(shop, code) {
  expectExit(await shop.start('--stats', 'stats.json').done, code);
  return JSON.parse(shop.app.read('stats.json'));
}

describe('code that never finishes', { concurrency: 2 }, () => {
  test('a middleware fails its request, and a stage rejects its item and frees its place', async (t) => {
    const files = {
      'middlewares/own.js': `export default class {
        processRequest({ url }) { if (url.endsWith('/4')) return ${HANG}; }
        processResponse({ url }) { if (url.endsWith('/5')) return ${HANG}; }
      }`,
      ...stage(`async processItem(item) { return item.id === 1 ? ${HANG} : item; }`),
    };
    const settings = { ...QUICK, ...STAGE, DOWNLOADER_MIDDLEWARES: { own: 1 }, CONCURRENT_ITEMS: 1 };
    const shop = await catalogue(t, { count: 6, files, settings });
    const stats = await outcomeOf(shop, 0);
    assert.deepEqual([stats['requests/failed'], stats['items/rejected'], shop.ids()], [2, 1, [0, 2, 3]]);
  });

  const CASES = {
    'closed()': { code: 3, member: `closed() { return ${HANG}; }` },
    'start() before its first request': { code: 2, member: `async *start() { await ${HANG}; }` },
  };
  for (const [name, hang] of Object.entries(CASES)) {
    test(`${name} ends the run with ${hang.code}`, (t) => assertHangEnds(t, hang));
  }
});

describe('code that takes long', { concurrency: 2 }, () => {
  test('a callback that computes for long is left alone while it yields', async (t) => {
    const spider = `*parse() {
    for (let id = 0; id < 14; id++) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
      yield { id };
    }
  }`;
    const shop = await catalogue(t, {
      spider: `${spider} login() { return new Promise((done) => setTimeout(done, 700)); }`,
      settings: { CALLBACK_TIMEOUT: 1 },
    });
    expectExit(await shop.run(), 0);
    assert.equal(shop.ids().length, 14);
  });

  test('CLOSESPIDER_TIMEOUT ends a run whose start() gives nothing', async (t) => {
    const spider = `${CATALOGUE_SPIDER} async *start() { await ${HANG}; }`;
    const shop = await catalogue(t, { spider, settings: { CLOSESPIDER_TIMEOUT: 0.5 } });
    assert.equal((await outcomeOf(shop, 3)).finish_reason, 'closespider_timeout');
  });

  test('CLOSESPIDER_TIMEOUT abandons a silent host, an endless callback, a stage and a file that drips', async (t) => {
    const spider = `${CATALOGUE_SPIDER}
      async *product(response, { id }) {
        yield id === 4 ? { id, file_urls: ['${await dripping(t)}'] } : { id };
        while (id === 2) yield await new Promise((resolve) => setTimeout(resolve, 50, { id }));
      }`;
    const shop = await catalogue(t, {
      count: 6,
      spider,
      page: (id) => (id === 1 ? new Promise(() => {}) : productPage(id)),
      files: stage(`async processItem(item) { return item.id === 3 ? ${HANG} : item; }`),
      settings: { CLOSESPIDER_TIMEOUT: 4, ITEM_PIPELINES: { own: 1, files: 2 }, ALLOW_PRIVATE_ADDRESSES: true },
    });
    const stats = await outcomeOf(shop, 0);
    assert.deepEqual(shop.ids(), [0, 5]);
    assert.deepEqual([stats['requests/skipped'], stats['requests/pending'], stats['items/total']], [4, 0, 2]);
  });

  test('waits for a slow host, and the pauses of an endless start(), do not count against CALLBACK_TIMEOUT', async (t) => {
    const spider = `${CATALOGUE_SPIDER}
    async login(session) { await session.fetch(this.args.url + 'p/100'); }
    async *start() {
      for (let id = 0; ; id++) {
        yield new Request(this.args.url + 'p/' + id, { callback: this.product, cbKwargs: { id } });
        await new Promise((resolve) => setTimeout(resolve, 900));
      }
    }`;
    const shop = await catalogue(t, {
      spider,
      page: (id) => sleep(id === 100 ? 900 : 0, productPage(id)),
      files: stage(`async processItem(item, { args }) { await this.context.fetch(args.url + 'p/100'); return item; }`),
      settings: { CALLBACK_TIMEOUT: 0.4, ...STAGE, CLOSESPIDER_ITEMCOUNT: 2 },
    });
    expectExit(await shop.run(), 0);
    assert.deepEqual(shop.ids(), [0, 1]);
  });

  test('a file that drips fails without a time limit, and its item goes on', async (t) => {
    const spider = `*parse() { yield { id: 0, file_urls: ['${await dripping(t)}'] }; }`;
    const settings = { ...QUICK, DOWNLOAD_TIMEOUT: 0.6, ITEM_PIPELINES: { files: 1 }, ALLOW_PRIVATE_ADDRESSES: true };
    const shop = await catalogue(t, { spider, settings });
    assert.match(expectExit(await shop.run(), 0), /too-slow/);
    assert.deepEqual(shop.ids(), [0]);
  });
});
