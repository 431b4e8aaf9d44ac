import { Spider } from 'crawlpipe';
import { productOf } from './product.mjs';

export default class Shop extends Spider {
  name = 'shop';
  startUrls = [this.args.url];

  *parse(response) {
    yield* response.followAll({ css: '.listing h3 a', callback: this.product });
    yield* response.followAll({ css: 'a.next, .menu a' });
  }

  *product(response) {
    yield productOf(response);
  }
}
