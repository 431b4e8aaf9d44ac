import { Request, Spider } from 'crawlpipe';

export default class Rendered extends Spider {
  *start() {
    for (let page = 0; page < Number(this.args.pages); page++) {
      yield new Request(`${this.args.origin}/${page}.html`, { browser: { waitFor: '.offer' } });
    }
  }

  *parse(response) {
    yield { title: response.css('h1::text').get(), offers: response.css('.offer::text').getall() };
  }
}
