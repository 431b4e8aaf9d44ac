import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { LinkExtractor } from '../../src/spider/link-extractor.ts';
import { Response } from '../../src/spider/response.ts';
import { needsShared, shared } from '../support/needs.ts';

function links(body, options = {}, type = 'text/html') {
  const response = new Response({ url: 'http://example.com/index', body, headers: { 'content-type': type } });
  return new LinkExtractor(options).extractLinks(response);
}
const paths = (found) => found.map((link) => link.url.replace('http://example.com/', ''));
const sample = (name) => readFileSync(shared(`data/web/link_extractor/${name}.html`));

test("Scrapy's sample page", needsShared(), () => {
  const find = (options) => paths(links(sample('linkextractor'), options));
  const samples = ['sample1.html', 'sample2.html', 'sample3.html', 'sample3.html#foo'];
  const google = 'http://www.google.com/something';
  assert.deepEqual(find({}), [...samples, google, 'innertag.html', 'page%204.html']);
  assert.deepEqual(find({ allow: /sample/g }), samples);
  assert.equal(find({ allow: 'sample', unique: false }).length, 6);
  assert.deepEqual(find({ allow: ['sample'], deny: '3' }), samples.slice(0, 2));
  assert.deepEqual(find({ allowDomains: 'Google.com' }), [google]);
  assert.deepEqual(find({ denyDomains: ['example.com', 'ogle.com'] }), [google]);
  assert.deepEqual(find({ restrictCss: '#subwrapper a', restrictXpaths: '//area' }), samples.slice(0, 2));
  assert.deepEqual(find({ restrictText: /^inner tag$/ }), ['innertag.html']);
  assert.deepEqual(find({ tags: 'img', attrs: 'src' }), []);
  assert.deepEqual(find({ tags: 'img', attrs: 'src', denyExtensions: [] }), ['sample2.jpg']);
});

test("Scrapy's pages with other letters", needsShared(), () => {
  assert.deepEqual(paths(links(sample('linkextractor_noenc'))), ['sample_%C3%B1.html', 'sample_%E2%82%AC.html']);
  const inLatin1 = Buffer.from(sample('linkextractor_latin1').toString(), 'latin1');
  assert.deepEqual(paths(links(inLatin1, {}, 'text/html; charset=latin1')), [
    'sample_%C3%B1.html',
    'sample_%C3%A1.html',
    'sample_%C3%B6.html?price=%A332&%B5=unit',
  ]);
});

test('what a link holds, and what is left out', () => {
  const body = `<a href="a#top" rel="external NoFollow"> A <b>b</b></a><a href="x.PDF?v=1"></a><a href="mailto:a@b.example">
    <a href="//files.zip"></a><a href="get?file=x.pdf"></a><a href="javascript:go('p')"></a>`;
  const found = links(body);
  assert.deepEqual(found[0], { url: 'http://example.com/a#top', text: 'A b', fragment: 'top', nofollow: true });
  assert.deepEqual(paths(found), ['a#top', 'http://files.zip/', 'get?file=x.pdf']);
  assert.deepEqual(paths(links(body, { processValue: (value) => /go\('(.*)'/.exec(value)?.[1] })), ['p']);
  assert.throws(() => new LinkExtractor({ restrict_css: 'a' }), /Did you mean restrictCss/);
});
