import { SitemapSpider } from 'crawlpipe';
import { productOf } from './product.mjs';

export default class Products extends SitemapSpider {
  sitemapUrls = [this.args.url];

  *parse(response) {
    yield productOf(response);
  }
}
