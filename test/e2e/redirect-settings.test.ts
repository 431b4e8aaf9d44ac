import assert from 'node:assert/strict';
import { test } from 'node:test';
import { catalogue, expectExit, range } from '../support/catalogue.ts';
import { redirect } from '../support/site.ts';

const SPIDER = `
  *parse(response) {
    yield* response.followAll({ css: 'a', callback: this.page });
  }
  *page(response) {
    yield { id: Number(response.url.split('/').at(-1)) };
  }`;

const refresh = (content) => `<meta http-equiv="refresh" content="${content}">`;

test('a meta refresh is followed when it soon leads to another page', async (t) => {
  const followed = [
    refresh('0; url=/p/100'),
    `<META HTTP-EQUIV=Refresh CONTENT="2.5;URL='101'">`,
    `<base href="/elsewhere/">${refresh('100,102')}`,
  ];
  const kept = [
    refresh('101; url=/p/200'),
    refresh('5'),
    refresh('5; url=/p/5#top'),
    refresh('0; url=javascript:go()'),
    `<noscript>${refresh('0; url=/p/200')}</noscript>`,
    `<!-- ${refresh('0; url=/p/200')} -->`,
    { headers: { 'content-type': 'text/plain' }, body: refresh('0; url=/p/200') },
  ];
  const pages = [...followed, ...kept];
  const shop = await catalogue(t, { count: pages.length, spider: SPIDER, page: (id) => pages[id] ?? 'Here' });
  expectExit(await shop.run(), 0);
  assert.deepEqual(shop.ids(), [3, 4, 5, 6, 7, 8, 9, 100, 101, 102]);
  assert.equal(shop.site.hits('/elsewhere/102'), 1);

  expectExit(await shop.run('-s', 'METAREFRESH_ENABLED=false', '-s', 'WRITE_MODE=replace'), 0);
  assert.deepEqual(shop.ids(), range(pages.length));
});

test('RETRY_ENABLED and REDIRECT_ENABLED turn retries and redirects off', async (t) => {
  const pages = ['Here', 503, redirect('/p/100')];
  const settings = { RETRY_ENABLED: false, REDIRECT_ENABLED: false };
  const shop = await catalogue(t, { count: 3, spider: SPIDER, page: (id) => pages[id], settings });
  assert.match(expectExit(await shop.run(), 3), /2 ok \+ 2 failed/);
  assert.deepEqual([shop.site.hits('/p/1'), shop.site.hits('/p/100')], [1, 0]);
});
