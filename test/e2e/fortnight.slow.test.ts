// Two weeks of a shop, with all that goes wrong in them, must leave exactly what really happened.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { expectExit, range } from '../support/catalogue.ts';
import { jsonShop } from '../support/json-shop.ts';

const SPIDER = {
  members: `tables = {
    prices: { key: 'id', writeMode: 'history', historyIgnore: 'views' },
    marked: { key: 'id', writeMode: 'upsert', onRemoved: 'mark' },
    stocked: { key: 'id', writeMode: 'upsert', onRemoved: 'delete' },
  };`,
  parse: `*parse(response) {
    const { products = [], next } = response.text.startsWith('{') ? response.json() : {};
    for (const link of products) yield response.follow(link, { callback: this.product });
    if (next) yield response.follow(next);
  }
  *product(response) {
    if (!response.text.startsWith('{')) return;
    const { id, price = null, views } = response.json();
    for (const table of Object.keys(this.tables)) yield this.item(table, { id, price, views });
  }`,
};

const LISTS = ['/', '/list/1', '/list/2'];
const CAPTCHA = '<h1>Are you a robot?</h1>';
const everyPage = (change) => (pages) => {
  for (const path of Object.keys(pages)) pages[path] = change(pages[path], path);
};

/** From the first day on: the prices that change, where null takes a product away, and what is wrong with the site. */
const DAYS = [
  { prices: Object.fromEntries(range(24).map((id) => [id, 10])) },
  {},
  { prices: { 1: 9.5, 2: 11, 3: null } },
  { prices: { 1: 8 }, fault: everyPage(() => 503), exit: 3 },
  { prices: { 3: 10, 24: 7 } },
  { prices: { 4: null, 5: 12 }, fault: (pages) => Object.assign(pages, { '/p/6': 503 }) },
  { prices: { 2: 10, 7: null }, fault: (pages) => Object.assign(pages, { '/list/2': CAPTCHA }), exit: 3 },
  { prices: { 8: null } },
  { fault: everyPage((page, path) => (path.startsWith('/p/') ? CAPTCHA : page)), exit: 3 },
  { prices: { 9: 1 }, fault: everyPage(({ price, ...page }) => ({ ...page, cost: price })), exit: 3 },
  { prices: { 4: 13 } },
  { prices: { 10: null }, fault: (pages) => pages['/'].products.push('/p/10') },
  { prices: { 0: 5 }, isKilled: true },
  { prices: { 0: 10, 8: 10 } },
];

/** A change on a day when nothing could be seen, or nothing could be removed, counts from the next good day. */
const TRUE_HISTORY = {
  0: '10 on 1-13, 5 on 13-14, 10 on 14-',
  1: '10 on 1-3, 9.5 on 3-5, 8 on 5-',
  2: '10 on 1-3, 11 on 3-7, 10 on 7-',
  3: '10 on 1-3, 10 on 5-',
  4: '10 on 1-6, 13 on 11-',
  5: '10 on 1-6, 12 on 6-',
  7: '10 on 1-8',
  8: '10 on 1-8, 10 on 14-',
  9: '10 on 1-11, 1 on 11-',
  10: '10 on 1-12',
  24: '7 on 5-',
};

function pagesOf(prices, day) {
  const pages = Object.fromEntries(LISTS.map((path, index) => [path, { products: [], next: LISTS[index + 1] }]));
  for (const [id, price] of Object.entries(prices).filter(([, price]) => price !== null)) {
    pages[LISTS[Math.min(Math.floor(id / 11), 2)]].products.push(`/p/${id}`);
    pages[`/p/${id}`] = { id: Number(id), price, views: id % 2 === 0 ? 0 : day };
  }
  return pages;
}

test('a fortnight of a shop leaves its true history, also once the spider turns INCREMENTAL', async (t) => {
  const pages = {};
  const prices = {};
  const shop = await jsonShop(t, pages, SPIDER);
  const dawns = [];
  const summaries = [];
  for (const [index, { prices: changes, fault, exit = 0, isKilled }] of DAYS.entries()) {
    for (const path of Object.keys(pages)) delete pages[path];
    Object.assign(pages, pagesOf(Object.assign(prices, changes), index));
    fault?.(pages);
    const INCREMENTAL = index >= 6;
    dawns.push(new Date().toISOString());
    if (isKilled) await killHalfway(shop, pages);
    const result = await shop.run({ INCREMENTAL });
    expectExit(result, exit);
    summaries.push(result.stderr);
  }

  const dayOf = (time) => (time === null ? '' : dawns.findLastIndex((dawn) => dawn <= time) + 1);
  const versions = shop.app.sql('SELECT * FROM prices ORDER BY valid_from');
  for (const id of range(25)) {
    const own = versions.filter((version) => version.id === id);
    const told = own.map(({ price, valid_from, valid_to }) => `${price} on ${dayOf(valid_from)}-${dayOf(valid_to)}`);
    assert.equal(told.join(', '), TRUE_HISTORY[id] ?? '10 on 1-', `the history of product ${id}`);
  }
  const marks = shop.app.sql('SELECT id, removed_at FROM marked WHERE removed_at IS NOT NULL ORDER BY id');
  assert.deepEqual(
    marks.map(({ id, removed_at }) => `${id} on ${dayOf(removed_at)}`),
    ['7 on 8', '10 on 12'],
  );
  const onSale = Object.entries(prices).flatMap(([id, price]) => (price === null ? [] : `${id}=${price}`));
  assert.deepEqual(shop.prices('stocked'), onSale);

  assert.match(summaries[5], /0 added, 1 changed, \d+ unchanged, 1 closed\n +1 missing item not closed, as a page/);
  assert.match(summaries[6], /4 missing items not deleted/);
});

async function killHalfway(shop, pages) {
  const { child, done } = shop.app.start(['shop', '-s', 'INCREMENTAL=true']);
  const page = pages['/list/2'];
  Object.defineProperty(pages, '/list/2', { configurable: true, get: () => child.kill('SIGKILL') && null });
  assert.equal((await done).signal, 'SIGKILL');
  Object.defineProperty(pages, '/list/2', { value: page, writable: true });
}
