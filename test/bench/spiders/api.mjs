import { Spider } from 'crawlpipe';

export default class Api extends Spider {
  startUrls = [this.args.url];

  *parse(response) {
    const { page, pages, results } = response.json();
    for (const { id, title, author, score, tags } of results) yield { id, title, author: author.name, score, tags };
    if (page > 0) return;
    for (let next = 1; next < pages; next++) yield response.follow(`${next}.json`);
  }
}
