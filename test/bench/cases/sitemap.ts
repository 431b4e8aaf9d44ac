import { gzipSync } from 'node:zlib';
import { listOf } from '../made-up.ts';
import { writePage } from '../nginx.ts';
import { always, crawleePeer, crawlSpider, ownPeer, PEERS, scrapyPeer } from '../programs.ts';
import { startShop } from '../shop-site.ts';
import { fasterThan } from '../targets.ts';
import { nginx, sharedFiles } from '../tools.ts';

const PARTS = 4;

function sitemapXml(root, entry, urls) {
  const entries = urls.map((url) => `<${entry}><loc>${url}</loc><lastmod>2024-09-01</lastmod></${entry}>`);
  return `<?xml version="1.0" encoding="UTF-8"?>
<${root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">${entries.join('\n')}</${root}>`;
}

function writeSitemaps(bench, origin) {
  const products = listOf(bench.size, (id) => `${origin}/product/${id}.html`);
  const parts = listOf(PARTS, (part) => {
    const urls = products.filter((_, id) => id % PARTS === part);
    writePage(bench, `sitemap-${part}.xml.gz`, gzipSync(sitemapXml('urlset', 'url', urls)));
    return `${origin}/sitemap-${part}.xml.gz`;
  });
  writePage(bench, 'sitemap.xml', sitemapXml('sitemapindex', 'sitemap', parts));
}

export const sitemap = {
  name: 'sitemap',
  about: "Products a second. The shop's products, found through an index of gzipped sitemaps.",
  sizes: { large: 3000, small: 300, tiny: 40 },
  needs: [nginx, sharedFiles],

  async prepare(bench) {
    const { origin, check } = await startShop(bench);
    writeSitemaps(bench, origin);
    const url = `${origin}/sitemap.xml`;
    return [
      { label: 'crawl', setUp: always(crawlSpider('sitemap', { url }), check), targets: [fasterThan(PEERS)] },
      scrapyPeer(ownPeer('scrapy_jobs.py'), ['sitemap', url], check),
      crawleePeer(ownPeer('crawlee-jobs.mjs'), ['sitemap', url], check),
    ].map((program) => ({ ...program, count: bench.size }));
  },
};
