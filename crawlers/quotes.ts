import { type Response, Spider } from 'crawlpipe';

export default class Quotes extends Spider {
  name = 'quotes';
  startUrls = [this.args.url ?? 'https://quotes.toscrape.com/'];

  *parse(response: Response) {
    for (const quote of response.css('.quote')) {
      const authorPage = quote.css('.author + a::attr(href)').get();
      yield {
        text: quote.css('.text::text').get(),
        author: { name: quote.css('.author::text').get(), url: authorPage && response.urljoin(authorPage) },
        tags: quote.css('.tag::text').getall(),
      };
    }
    yield* response.followAll({ css: '.next a' });
  }
}
