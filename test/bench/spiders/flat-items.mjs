import { Request, Spider } from 'crawlpipe';
import { flatItem } from './flat-item.mjs';

export default class FlatItems extends Spider {
  table = 'items';

  *start() {
    for (let page = 0; page < Number(this.args.pages); page++) {
      yield new Request(`${this.args.origin}/numbered/${page}`, { cbKwargs: { page } });
    }
  }

  *parse(_response, { page }) {
    const [count, pages, seed] = [this.args.count, this.args.pages, this.args.seed].map(Number);
    for (let id = page; id < count; id += pages) yield flatItem(id, seed);
  }
}
