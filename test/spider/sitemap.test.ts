import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { Response } from '../../src/spider/response.ts';
import { readSitemap, sitemapsInRobots } from '../../src/spider/sitemap.ts';
import { needsShared, shared } from '../support/needs.ts';

const read = (body) => readSitemap(new Response({ url: 'https://site.example/map', body }), 10_000);

test("Scrapy's sitemaps", needsShared(), () => {
  const site = 'http://www.example.com/';
  const cases = {
    sitemap: ['', 'Special-Offers.html'],
    sitemap_strip: ['', '2'],
    sitemap_wrong_ns: ['', '2'],
    sitemap_wrong_ns2: ['', '2'],
    comment: [''],
    alternate: ['english/'],
    sitemap_index: ['sitemap1.xml.gz', 'sitemap2.xml.gz'],
    sitemap_blanklines: ['sitemap1.xml', 'sitemap2.xml', 'sitemap3.xml'],
  };
  const sample = (name) => read(readFileSync(shared(`data/web/sitemaps/${name}.xml`)));
  for (const [name, paths] of Object.entries(cases)) {
    const { isIndex, entries } = sample(name);
    assert.equal(isIndex, paths[0].startsWith('sitemap'), name);
    assert.deepEqual(
      entries.map((entry) => entry.loc),
      paths.map((path) => site + path),
      name,
    );
  }
  assert.deepEqual(sample('sitemap').entries[0], {
    loc: site,
    lastmod: '2009-08-16',
    changefreq: 'daily',
    priority: '1',
  });
  assert.deepEqual(
    sample('alternate').entries[0].alternate,
    ['deutsch/', 'schweiz-deutsch/', 'english/'].map((path) => site + path),
  );
});

test('other forms of sitemap', () => {
  const entries = [{ loc: 'https://site.example/?a&b' }];
  const xml =
    '<s:urlset><s:url><i:image><i:loc>x</i:loc></i:image><s:loc>https://site.example/?a&amp;b</s:loc></s:url></s:urlset>';
  for (const body of [xml, gzipSync(`\ufeff${xml}`), '\r\nhttps://site.example/?a&b\r\n']) {
    assert.deepEqual(read(body).entries, entries);
  }
  assert.deepEqual(sitemapsInRobots('# Sitemap: /no\r\nSITEMAP : /a # note\rsitemap:/b'), ['/a', '/b']);
});

test('what is no whole sitemap is refused', () => {
  assert.throws(() => read('<html>Not found</html>'), /not a sitemap: it has <html>/);
  assert.throws(() => read('<urlset><url><loc>https://site.exa'), /cut short/);
  assert.throws(() => read(gzipSync('<urlset/>').subarray(0, 15)), /not valid gzip/);
  assert.throws(() => read(gzipSync(' '.repeat(10_001))), /DOWNLOAD_MAXSIZE \(10000 bytes\)/);
});

test('an RSS or Atom feed is a sitemap', () => {
  const rss = `<rss><channel><link>https://site.example/</link>
    <item><link><![CDATA[ /a ]]></link><pubDate>Sun, 01 Sep 2024 12:00:00 +0200</pubDate></item>
    <item><link>/b</link><pubDate>lately</pubDate></item><item><title>No page</title></item></channel></rss>`;
  const atom = `<feed xmlns="http://www.w3.org/2005/Atom"><link href="https://site.example/"/>
    <entry><link rel="replies" href="/talk"/><link href="/a"/><updated>2024-09-01T10:00:00Z</updated></entry>
    <entry><link rel="alternate" href="/b"/></entry></feed>`;
  const entries = [{ loc: '/a', lastmod: '2024-09-01T10:00:00.000Z' }, { loc: '/b' }];
  for (const feed of [rss, atom]) assert.deepEqual(read(feed), { isIndex: false, entries });
});
