// Three spiders that read the same catalogue. Each item's `note` tells how it was made, so a stale one shows in its row.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CrawlSpider, DropItem, LinkExtractor, Request, Rule, SitemapSpider, Spider } from 'crawlpipe';
import { gate } from '../spider.ts';

/** The ways in which a link can carry a ticket that soon expires. */
export const TICKETS = {
  query: (path, ticket) => [`${path}?token=${ticket}`, {}],
  header: (path, ticket) => [path, { headers: { 'x-pass': ticket } }],
  cookie: (path, ticket) => [path, { cookies: { pass: ticket } }],
  // The index has set a cookie.
  jar: (path) => [path, {}],
  // The index has given it in a header, and no name shows that it is a secret.
  reply: (path, _, { headers }) => [`${path}?v=${headers.get('x-pass')}`, {}],
  body: (path, ticket) => [path, { form: { pass: ticket } }],
};

function reading(Base) {
  return class extends Base {
    #terms = JSON.parse(process.env.MODEL_SPIDER);

    constructor(args) {
      super(args);
      const { name, url, since, areRulesSwapped } = this.#terms;
      Object.assign(this, { name, table: 'products', startUrls: [url] });
      if (Base === SitemapSpider) {
        this.sitemapRules = ['product', 'bundle'].map((name) => [`/${name}/`, name]);
        this.sitemapSince = since;
      }
      if (Base === CrawlSpider) {
        const names = areRulesSwapped ? ['bundle', 'product'] : ['product', 'bundle'];
        this.rules = names.map((name) => new Rule(new LinkExtractor({ allow: `/${name}/` }), { callback: name }));
      }
    }

    async *start() {
      const { rate, startItems, url } = this.#terms;
      await gate.opened;
      this.rate = rate;
      if (startItems.length > 0) {
        yield* startItems.map((item) => this.#finished({ ...item, note: 'start' }));
        await gate.onStartItems();
      }
      yield* Base === Spider ? [new Request(url, { callback: 'index' })] : super.start();
    }

    *index(response) {
      const { ticketIn, today } = this.#terms;
      for (const { path } of response.json().links) {
        const [url, options] = TICKETS[ticketIn]?.(path, `ticket-${today}`, response) ?? [path, {}];
        yield response.follow(url, { ...options, callback: path.split('/')[1] });
      }
    }

    product(response) {
      return this.#itemsOf(response, 'product');
    }

    bundle(response) {
      return this.#itemsOf(response, 'bundle');
    }

    /** The work of stock-stage.js, which cannot import the engine that is bundled with the test. */
    async addStock({ file_urls: [url], files, ...item }, fetch) {
      const stock = files
        ? this.#stockIn(files)
        : await fetch(url).then((reply) => reply.status === 200 && reply.json());
      if (stock) return { ...item, note: `${item.note},${stock.level}` };
      if (this.#terms.extra === 'dropping stage') throw new DropItem('no stock');
      return { ...item, note: `${item.note},no stock` };
    }

    #stockIn([file]) {
      return file && JSON.parse(readFileSync(join(this.settings.STORAGE_DIR, 'files', file.path), 'utf8'));
    }

    #itemsOf(response, callback) {
      const { items, language } = response.json();
      const { origin, pathname } = new URL(response.url);
      const stock = this.#terms.extra?.endsWith('stage') && { file_urls: [`${origin}/stock${pathname}`] };
      return items.map((item) => this.#finished({ ...item, ...stock, note: `${callback},${language},${this.rate}` }));
    }

    #finished(item) {
      const { extra, hasWiderKey, sizedId } = this.#terms;
      const route = extra === 'spellings' && { SQL_TABLE: item.batch === 'batch0' ? 'products' : 'Products' };
      return { ...item, ...route, ...((hasWiderKey || item.id === sizedId) && { size: 'M' }) };
    }
  };
}

export const SPIDERS = { plain: reading(Spider), rules: reading(CrawlSpider), sitemap: reading(SitemapSpider) };
