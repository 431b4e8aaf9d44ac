import { Request, Spider } from 'crawlpipe';

export default class Numbered extends Spider {
  *start() {
    for (let page = 0; page < Number(this.args.count); page++) {
      yield new Request(`${this.args.origin}/numbered/${page}`);
    }
  }

  *parse(response) {
    yield { page: Number(response.css('h1::text').get()) };
  }
}
