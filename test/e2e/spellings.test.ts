import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Request } from '../../src/spider/request.ts';
import { Response } from '../../src/spider/response.ts';
import { project, spiderSource } from '../support/project.ts';
import { serve } from '../support/site.ts';

describe('what a user of Scrapy would write', { concurrency: 2 }, () => {
  for (const [member, message] of [
    ["allowed_domains = ['a.example'];", /has allowed_domains.*Name it allowedDomains/],
    ['static customSettings = { DOWNLOAD_DELAY: 1 };', /static customSettings/],
    ['*startRequests() {}', /Name it start\./],
    ['customSettings = { ITEM_PIPELINES: { own: 1 } };', /stage own has close_spider.*Name it closeSpider/],
  ]) {
    test(`${member} is refused with its fix`, async (t) => {
      const stage = 'export default class { processItem(item) { return item; } close_spider() {} }';
      const { run } = project(t, { 'crawlers/shop.js': spiderSource(member), 'pipelines/own.js': stage });
      const { code, stderr } = await run(['shop']);
      assert.equal(code, 2, stderr);
      assert.match(stderr, message);
    });
  }

  test('a getter, and one start URL as text, count', async (t) => {
    const site = await serve(t, { '/': 'page' });
    const { run, sql } = project(t, {
      'crawlers/shop.js': spiderSource(`startUrls = '${site.url()}';
        get table() { return 'teas'; }
        *parse({ headers }) { yield { type: headers['Content-Type'] }; }`),
    });
    assert.equal((await run(['shop'])).code, 0);
    assert.deepEqual(sql('select type from teas'), [{ type: 'text/html' }]);
  });

  test('options of a request that would be ignored are refused', () => {
    const url = 'https://shop.example/';
    const page = new Response({ url, body: '<a href="/a">a</a>' });
    assert.throws(() => page.follow('/a', () => {}), /\{ callback: this.myMethod \}/);
    assert.throws(() => page.followAll({ css: 'a', cb_kwargs: {} }), /Did you mean cbKwargs/);
    assert.throws(() => new Request(url).replace({ dont_filter: true }), /Did you mean dontFilter/);
    assert.throws(() => new Request(url, { formdata: {} }), /Write form/);
    assert.throws(() => new Request(url, { callback: undefined }), /callback is undefined/);
    assert.throws(() => new Request(url, { meta: { playwright: true } }), /browser: true/);
    assert.throws(() => new Request(url, { form: { token: undefined } }), /form field token is undefined/);
  });

  test('headers and forms may be the standard classes', () => {
    const options = { headers: new Headers({ 'X-A': '1' }), form: new URLSearchParams({ q: 'tea' }) };
    const { headers, body } = new Request('https://shop.example/', options);
    assert.deepEqual([headers['x-a'], body], ['1', 'q=tea']);
  });
});
