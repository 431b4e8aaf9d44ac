import { Spider } from 'crawlpipe';

export default class Hosts extends Spider {
  startUrls = this.args.origins.split(',').map((origin) => `${origin}/0`);

  *parse(response) {
    yield { url: response.url, page: Number(response.css('h1::text').get()) };
    yield* response.followAll({ css: 'a' });
  }
}
