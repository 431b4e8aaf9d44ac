import { ownPeer, scrapyPeer } from '../programs.ts';
import { shopPrograms, startShop } from '../shop-site.ts';
import { nginx, sharedFiles } from '../tools.ts';

export const xpath = {
  name: 'xpath',
  about: "Products a second. The shop, read by XPath, which Crawlee's `CheerioCrawler` does not have.",
  sizes: { large: 20_000, small: 2000, tiny: 60 },
  needs: [nginx, sharedFiles],

  async prepare(bench) {
    const site = await startShop(bench);
    return [
      ...shopPrograms('shop-xpath', site, ['Scrapy']),
      scrapyPeer(ownPeer('scrapy_jobs.py'), ['xpath', site.url], site.check),
    ].map((program) => ({ ...program, count: bench.size, isSlow: true }));
  },
};
