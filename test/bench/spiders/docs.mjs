import { Request, Spider } from 'crawlpipe';

export default class Docs extends Spider {
  *start() {
    yield new Request(this.args.url);
  }

  *parse(response) {
    yield { url: response.url, title: response.css('title::text').get(), headings: response.css('h2').length };
    const links = response.css('a::attr(href)').getall();
    const pages = new Set(links.map((link) => link.split('#')[0]));
    yield* response.followAll({ urls: [...pages].filter((page) => page.endsWith('.html') && !page.includes(':')) });
  }
}
