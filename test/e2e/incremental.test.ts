import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { describe, test } from 'node:test';
import { expectExit } from '../support/catalogue.ts';
import { project, spiderSource } from '../support/project.ts';
import { redirect, serve } from '../support/site.ts';

const SPIDER = `*parse(response) {
  for (const row of response.css('li')) yield { sku: row.attrib.id, price: row.text() };
  yield* response.followAll({ css: 'a' });
}`;

/** A site of `pages` with ETags, behind a redirect. A page that is a number answers with that status. */
async function tagged(t, settings = {}, spider = SPIDER) {
  const pages = {
    '/home': '<a href="/a">a</a><a href="/b">b</a>',
    '/a': '<li id="1">1<li id="2">2',
    '/b': '<li id="3">3',
  };
  const statuses = [];
  const site = await serve(t, ({ path, headers }) => {
    const body = pages[path] ?? 404;
    if (path === '/') return redirect('/home');
    if (typeof body === 'number') return body;
    const etag = `"${Buffer.from(body).toString('hex')}"`;
    statuses.push(headers['if-none-match'] === etag ? 304 : 200);
    return { status: statuses.at(-1), headers: { etag }, body };
  });
  const app = project(t, {
    'crawlers/shop.ts': spiderSource(spider),
    'settings.json': JSON.stringify({ INCREMENTAL: true, ITEM_KEY: 'sku', RETRY_TIMES: 0, ...settings }),
  });
  const run = (...words) => app.run(['shop', '-a', `url=${site.url()}`, ...words]);
  const rows = () =>
    app.sql('SELECT sku, price FROM shop ORDER BY sku, rowid').map(({ sku, price }) => `${sku}=${price}`);
  assert.match(expectExit(await run(), 0), /3 new, 0 changed, 0 unchanged, 0 removed/);
  statuses.length = 0;
  return { pages, statuses, app, run, rows };
}

describe('incremental crawls', { concurrency: 2 }, () => {
  test('unchanged pages answer 304, also behind a redirect, and their links are followed', async (t) => {
    const shop = await tagged(t);
    for (const _ of [1, 2]) assert.match(expectExit(await shop.run(), 0), /0 new, 0 changed, 3 unchanged, 0 removed/);
    assert.deepEqual(shop.statuses, Array(6).fill(304));
    assert.deepEqual(shop.rows(), ['1=1', '2=2', '3=3']);
  });

  test('only changes are exported, and removed keys are listed', async (t) => {
    const shop = await tagged(t);
    shop.pages['/a'] = '<li id="1">9<li id="4">4';
    assert.match(expectExit(await shop.run(), 0), /1 new, 1 changed, 1 unchanged, 1 removed/);
    assert.deepEqual(shop.rows(), ['1=1', '1=9', '2=2', '3=3', '4=4']);
    assert.deepEqual(shop.app.jsonLines(`storage/removed/${readdirSync(shop.app.path('storage/removed'))[0]}`), [
      ['2'],
    ]);
  });

  test('a run with a failed page infers no removal, and doubles nothing', async (t) => {
    const shop = await tagged(t);
    const { '/b': page } = shop.pages;
    Object.assign(shop.pages, { '/a': '<li id="1">9<li id="2">2', '/b': 500 });
    assert.match(expectExit(await shop.run(), 3), /0 new, 1 changed, 1 unchanged, 0 removed/);
    shop.pages['/b'] = page;
    assert.match(expectExit(await shop.run(), 0), /0 new, 0 changed, 3 unchanged, 0 removed/);
    assert.deepEqual(shop.rows(), ['1=1', '1=9', '2=2', '3=3']);
  });

  test('changes that a limit left out are exported by the next run', async (t) => {
    const shop = await tagged(t);
    shop.pages['/a'] = '<li id="1">1<li id="2">9<li id="4">4<li id="5">5';
    assert.match(expectExit(await shop.run('--limit', '1'), 0), /0 new, 1 changed/);
    assert.match(expectExit(await shop.run(), 0), /2 new, 0 changed, 3 unchanged, 0 removed/);
    assert.deepEqual(shop.rows(), ['1=1', '2=2', '2=9', '3=3', '4=4', '5=5']);
  });

  test('a removed item is new again when its page comes back as it was', async (t) => {
    const shop = await tagged(t);
    const { '/b': page } = shop.pages;
    shop.pages['/b'] = 404;
    assert.match(expectExit(await shop.run(), 0), /1 removed/);
    shop.pages['/b'] = page;
    assert.match(expectExit(await shop.run(), 0), /1 new, 0 changed, 2 unchanged/);
  });

  test("a page that recovers takes its item back from the errback's", async (t) => {
    const spider = `${SPIDER.replace("css: 'a'", "css: 'a', errback: this.missed")}
      *missed() { yield { sku: '3', price: 'unknown' }; }`;
    const shop = await tagged(t, { WRITE_MODE: 'upsert', CHECKS: { maxFailedRatio: null } }, spider);
    const { '/b': page } = shop.pages;
    shop.pages['/b'] = 503;
    expectExit(await shop.run(), 0);
    shop.pages['/b'] = page;
    expectExit(await shop.run(), 0);
    assert.deepEqual(shop.rows(), ['1=1', '2=2', '3=3']);
  });

  test('a live run corrects what a replay of an older cache has exported', async (t) => {
    const shop = await tagged(t, { WRITE_MODE: 'upsert' });
    expectExit(await shop.run('--fresh', '-s', 'HTTPCACHE_ENABLED=true'), 0);
    shop.pages['/b'] = '<li id="3">9';
    expectExit(await shop.run(), 0);
    expectExit(await shop.app.run(['replay', 'shop']), 0);
    expectExit(await shop.run(), 0);
    assert.deepEqual(shop.rows(), ['1=1', '2=2', '3=9']);
  });

  test('a retry takes back the removal of an item that it finds', async (t) => {
    const shop = await tagged(t, { CHECKS: { minItems: 0 } });
    const { '/b': page } = shop.pages;
    Object.assign(shop.pages, { '/a': '<li id="1">1', '/b': 404 });
    assert.match(expectExit(await shop.run(), 0), /2 removed/);
    shop.pages['/b'] = page;
    assert.match(expectExit(await shop.app.run(['retry', 'shop']), 0), /1 new, 0 changed, 1 unchanged, 1 removed/);
    const [file] = readdirSync(shop.app.path('storage/removed'));
    assert.deepEqual(shop.app.jsonLines(`storage/removed/${file}`), [['2']]);
  });

  test('an item is not removed while a page shows it as a duplicate', async (t) => {
    const shop = await tagged(t, { ITEM_PIPELINES: { dedupe: 1 }, CONCURRENT_REQUESTS: 1 });
    Object.assign(shop.pages, { '/a': '<li id="2">2<li id="1">1', '/b': '<li id="3">3<li id="1">1' });
    expectExit(await shop.run(), 0);
    shop.pages['/a'] = '<li id="2">2';
    assert.match(expectExit(await shop.run(), 0), /0 removed/);
  });

  for (const WRITE_MODE of ['append', 'upsert']) {
    test(`dedupe chooses among unchanged pages as it would in a full crawl, under ${WRITE_MODE}`, async (t) => {
      const shop = await tagged(t, { WRITE_MODE, ITEM_PIPELINES: { dedupe: 1 }, CONCURRENT_REQUESTS: 1 });
      shop.pages['/b'] = '<li id="3">3<li id="1">9<li id="2">2';
      assert.match(expectExit(await shop.run(), 0), /0 new, 0 changed/);
      shop.pages['/a'] = '<li id="2">2';
      assert.match(expectExit(await shop.run(), 0), /0 new, 1 changed/);
      assert.deepEqual(shop.rows().slice(-3), ['1=9', '2=2', '3=3']);
      shop.statuses.length = 0;
      expectExit(await shop.run(), 0);
      assert.deepEqual(shop.statuses, [304, 304, 304]);
    });
  }

  test("dedupe appends a page's value again after a duplicate has stood in for it", async (t) => {
    const shop = await tagged(t, { ITEM_PIPELINES: { dedupe: 1 }, CONCURRENT_REQUESTS: 1, RETRY_TIMES: 0 });
    const { '/a': page } = shop.pages;
    Object.assign(shop.pages, { '/a': 503, '/b': '<li id="3">3<li id="1">9' });
    expectExit(await shop.run(), 3);
    shop.pages['/a'] = page;
    assert.match(expectExit(await shop.run(), 0), /0 new, 1 changed/);
  });

  test("a merge key's group gets a duplicate once the page that had it first has lost it", async (t) => {
    const shop = await tagged(t);
    const settings = ['ITEM_KEY=[]', 'WRITE_MODE=upsert', 'MERGE_KEY=price', 'CONCURRENT_REQUESTS=1'];
    const words = [...settings, 'ITEM_PIPELINES={dedupe:1}'].flatMap((setting) => ['-s', setting]);
    Object.assign(shop.pages, { '/a': '<li id="1">1<li id="2">2<li id="4">1', '/b': '<li id="3">3<li id="1">1' });
    expectExit(await shop.run(...words), 0);
    shop.pages['/a'] = '<li id="2">2<li id="4">1';
    expectExit(await shop.run(...words), 0);
    assert.deepEqual(shop.rows(), ['1=1', '2=2', '3=3', '4=1']);
  });

  test('two pages that differ about an item append it once each, and the one that remains has the last word', async (t) => {
    const shop = await tagged(t, { CONCURRENT_REQUESTS: 1 });
    shop.pages['/a'] = '<li id="1">1<li id="2">2<li id="3">9';
    shop.pages['/b'] = '<li id="3">3<li id="4">4';
    for (const _ of [1, 2, 3]) expectExit(await shop.run(), 0);
    assert.deepEqual(shop.rows(), ['1=1', '2=2', '3=3', '3=9', '3=3', '4=4']);
    shop.pages['/b'] = '<li id="4">4';
    for (const _ of [1, 2, 3]) expectExit(await shop.run(), 0);
    assert.deepEqual(shop.rows(), ['1=1', '2=2', '3=3', '3=9', '3=3', '3=9', '4=4']);
  });

  test('a page that gives one key with two values appends them only once', async (t) => {
    const shop = await tagged(t);
    shop.pages['/b'] = '<li id="3">8<li id="3">9';
    for (const _ of [1, 2]) expectExit(await shop.run(), 0);
    assert.deepEqual(shop.rows(), ['1=1', '2=2', '3=3', '3=8', '3=9']);
  });

  test("the links of an unchanged page are followed with today's token", async (t) => {
    const sent = [];
    const site = await serve(t, ({ path, headers }) => {
      if (path === '/') return { status: headers['if-none-match'] ? 304 : 200, headers: { etag: '"1"' }, body: 'list' };
      if (path === '/item') sent.push(headers['x-ticket']);
      return path;
    });
    const spider = `*parse(response) {
      yield response.follow('/item', { callback: this.product, headers: { 'x-ticket': process.env.TODAY } });
    } *product() { yield { sku: 1 }; }`;
    const app = project(t, { 'crawlers/shop.ts': spiderSource(spider) });
    const words = ['shop', '-a', `url=${site.url()}`, '-s', 'INCREMENTAL=true'];
    for (const TODAY of ['first', 'second']) expectExit(await app.run(words, { env: { TODAY } }), 0);
    assert.deepEqual(sent, ['first', 'second']);

    app.write('crawlers/shop.ts', spiderSource(spider.replace('headers:', 'form:')));
    expectExit(await app.run(words, { env: { TODAY: 'third' } }), 0);
    assert.match(expectExit(await app.run(words, { env: { TODAY: 'fourth' } }), 0), /; 0 pages not parsed again/);
  });

  test('without a key, a page is parsed again when its links name a callback that is gone', async (t) => {
    const named = (name) => `*parse(response) { yield* response.followAll({ css: 'a', callback: this.${name} }); }
      *${name}(response) { for (const row of response.css('li')) yield { sku: row.attrib.id, price: row.text() }; }`;
    const shop = await tagged(t, {}, named('product'));
    expectExit(await shop.run('-s', 'ITEM_KEY=[]'), 0);
    shop.app.write('crawlers/shop.ts', spiderSource(named('detail')));
    shop.pages['/b'] = '<li id="3">9';
    expectExit(await shop.run('-s', 'ITEM_KEY=[]'), 0);
    assert.equal(shop.rows().at(-1), '3=9');
  });

  test('changes that were held back are found again', async (t) => {
    const shop = await tagged(t, { PUBLISH: 'on-success' });
    shop.pages['/b'] = '<li id="3">9';
    expectExit(await shop.run('-s', 'CHECKS={minItems:50}'), 3);
    assert.match(expectExit(await shop.run(), 0), /0 new, 1 changed, 2 unchanged/);
    assert.deepEqual(shop.rows(), ['1=1', '2=2', '3=3', '3=9']);
  });

  test('without a key, a file that is overwritten gets the unchanged pages too', async (t) => {
    const shop = await tagged(t);
    for (const _ of [1, 2]) expectExit(await shop.run('-s', 'ITEM_KEY=', '-O', 'all.jsonl'), 0);
    assert.equal(shop.app.jsonLines('all.jsonl').length, 3);
  });

  test('a fixed spider parses again, a new table gets everything, and replace is refused', async (t) => {
    const shop = await tagged(t);
    shop.app.write('crawlers/shop.ts', spiderSource(SPIDER.replace('row.text()', "row.text().replace('3', '3.0')")));
    assert.match(expectExit(await shop.run(), 0), /0 new, 1 changed, 2 unchanged/);
    assert.match(expectExit(await shop.run('-s', 'SQL_TABLE=other'), 0), /3 new/);
    assert.match(expectExit(await shop.run('-s', 'WRITE_MODE=replace'), 2), /INCREMENTAL.*WRITE_MODE/);
  });
});
