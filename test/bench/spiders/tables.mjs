import { parseNumber, Spider } from 'crawlpipe';

export default class Tables extends Spider {
  startUrls = Array.from({ length: Number(this.args.pages) }, (_, page) => `${this.args.origin}/${page}.html`);

  *parse(response) {
    for (const row of response.table()) {
      yield { ...row, Population: parseNumber(row.Population), Area: parseNumber(row.Area) };
    }
  }
}
