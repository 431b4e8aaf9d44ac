// A site with an index, and a page for each product. The index is data, HTML or a sitemap, as the spider needs it.

const DAY_MS = 86_400_000;

export const INDEX = '/index';

export const dateOf = (day) => new Date(Date.UTC(2024, 0) + day * DAY_MS).toISOString().slice(0, 10);

export class Catalogue {
  start = INDEX;
  /** Each command has a day of its own. It dates the changes, and is the number of the command's ticket. */
  today = 0;
  /** By path: 503, 'blank key' or 'no stock'. */
  faults = new Map();
  /** What a stage fetches for each item. It changes while the item's page stays as it is. */
  #stockLevel = 0;
  #products = [];
  #removed = [];
  #made = 0;

  constructor({ size, kind, extra, ticketIn }) {
    Object.assign(this, { kind, extra, ticketIn });
    for (let count = 0; count < size; count++) this.add();
  }

  get startItems() {
    return this.extra === 'start-items' ? [itemOf('start', 0, 1 + (this.today % 3))] : [];
  }

  add() {
    const number = this.#made++;
    const path = `/${number % 2 === 0 ? 'product' : 'bundle'}/${number}`;
    this.#products.push({ number, path, price: 1, changedOn: dateOf(this.today) });
    if (number % 2 === 1) this.setTeaser({ pick: this.#products.length - 1, other: number - 1, price: number % 4 });
  }

  remove({ pick, count }) {
    this.#removed.push(...this.#products.splice(pick % this.#products.length, count));
  }

  restore() {
    for (const product of this.#removed.splice(-1)) this.#products.push({ ...product, changedOn: dateOf(this.today) });
  }

  restock() {
    this.#stockLevel += 1;
  }

  setPrice({ pick, price }) {
    this.#change(pick, { price });
  }

  /** A page may also show another product, at a price of its own. A price of 0 takes it away. */
  setTeaser({ pick, other, price }) {
    if (this.extra !== 'dedupe' && this.extra !== 'teasers') return;
    this.#change(pick, { teaser: price > 0 ? { number: other % this.#made, price } : undefined });
  }

  breakPage(pick, fault) {
    this.faults.set(this.#products[pick % this.#products.length]?.path, fault);
  }

  /** Beside what the server sends, a page has the ticket that it was asked with, and the `ids` that are its own. */
  page(path, { url, headers, body }) {
    if (path.startsWith('/stock/')) return this.#stock(path);
    if (path === INDEX) return this.faults.has(path) ? { status: 503 } : this.#index(headers.host);
    const product = this.#products.find((candidate) => candidate.path === path);
    if (product === undefined) return { status: 404 };

    const fault = this.faults.get(path);
    const [, ticket] = `${url} ${JSON.stringify(headers)} ${body}`.match(/ticket-(\d+)/) ?? [];
    const known = { ids: idsOf(product), ticket: ticket && Number(ticket), stockLevel: this.#stockLevel };
    if (fault === 503) return { ...known, status: 503 };

    const { teaser, number } = product;
    const teasers =
      teaser && teaser.number !== number ? [itemOf(`p${teaser.number}`, teaser.number, teaser.price)] : [];
    const items = [...itemsOf(product), ...teasers].map((item) => (fault === 'blank key' ? { ...item, id: '' } : item));
    // As on many sites, all languages have one ETag.
    const language = headers['accept-language'];
    const text = JSON.stringify({ items, language });
    return { ...known, status: 200, hasEtag: true, data: { items }, language, text };
  }

  #index(host) {
    const links = this.#products.map(({ path, changedOn }) => ({
      path,
      ...(this.kind === 'sitemap' && { changedOn }),
    }));
    const idsByPath = Object.fromEntries(this.#products.map((product) => [product.path, idsOf(product)]));
    const ticket = `ticket-${this.today}`;
    const headers = { jar: { 'set-cookie': `pass=${ticket}` }, reply: { 'x-pass': ticket } }[this.ticketIn];
    const page = { status: 200, hasEtag: true, data: { links }, idsByPath, headers };
    if (this.kind === 'plain') return page;
    if (this.kind === 'rules') {
      return { ...page, type: 'text/html', text: links.map(({ path }) => `<a href="${path}">More</a>`).join('') };
    }
    const entries = links.map(
      ({ path, changedOn }) => `<url><loc>http://${host}${path}</loc><lastmod>${changedOn}</lastmod></url>`,
    );
    return { ...page, type: 'application/xml', text: `<urlset>${entries.join('')}</urlset>` };
  }

  #stock(path) {
    const isDown = this.faults.get(path.replace('/stock', '')) === 'no stock';
    return isDown ? { status: 503 } : { status: 200, data: { level: this.#stockLevel } };
  }

  #change(pick, fields) {
    Object.assign(this.#products[pick % this.#products.length] ?? {}, fields, { changedOn: dateOf(this.today) });
  }
}

function itemsOf({ number, price }) {
  const variants = number % 4 === 2 ? [itemOf(`p${number}-large`, number, 9)] : [];
  return [itemOf(`p${number}`, number, price), ...variants];
}

const idsOf = (product) => itemsOf(product).map(({ id }) => id);

/** A batch spans pages. */
function itemOf(id, number, price) {
  return { kind: 'products', id, batch: `batch${number % 2}`, price };
}
