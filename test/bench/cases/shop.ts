import { crawleePeer, PEERS, scrapyPeer, sharedPeer } from '../programs.ts';
import { shopPrograms, startShop } from '../shop-site.ts';
import { nginx, sharedFiles } from '../tools.ts';

export const shop = {
  name: 'shop',
  about: 'Products a second. Listings lead to pages of 12 KB, with six fields each, read by CSS into JSON Lines.',
  sizes: { large: 20_000, small: 2000, tiny: 60 },
  needs: [nginx, sharedFiles],

  async prepare(bench) {
    const site = await startShop(bench);
    return [
      ...shopPrograms('shop', site, PEERS),
      scrapyPeer(sharedPeer('scrapy_spiders.py'), ['shop', site.url], site.check),
      crawleePeer(sharedPeer('crawlee-spiders.mjs'), ['shop', site.url], site.check),
    ].map((program) => ({ ...program, count: bench.size }));
  },
};
