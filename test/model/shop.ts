// A shop whose pages are data: a chain of listing pages, and a page for each product.
import { hash } from 'node:crypto';

export const LISTING_PAGES = 3;

/** Outages that reach the spider's callback, by the status that is sent. To the model they are failed pages like any other. */
export const HANDLED = { 'handled error': 502, 'lost key': 501 };

export class Shop {
  /** By path: 503, 404, 'captcha', or a name in `HANDLED`. */
  faults = new Map();
  /** The id of the item whose code comes as text. */
  retyped;
  #products = [];
  #removed = [];
  #made = 0;

  constructor(name, { size, tables, etags, hasStartItems, hasCodes }) {
    Object.assign(this, { name, tables, etags, hasCodes, start: `/${name}/list/0` });
    // What the spider's start() yields. One shares its batch with the pages' items, and one has a batch to itself.
    const batches = hasStartItems ? ['batch0', 'start'] : [];
    this.startItems = batches.map((batch) => ({ kind: 'products', id: `${name}-${batch}`, batch, price: 1 }));
    for (let count = 0; count < size; count++) this.add();
  }

  add() {
    const number = this.#made++;
    this.#products.push({
      id: `${this.name}${number}`,
      number,
      page: number % LISTING_PAGES,
      price: 1,
      offers: 1 + (number % 2),
    });
  }

  remove(pick, count) {
    this.#removed.push(...this.#products.splice(pick % this.#products.length, count));
  }

  restore() {
    this.#products.push(...this.#removed.splice(-1));
  }

  /** The product keeps its id in the other shop. */
  handOver(pick, other) {
    for (const product of this.#products.splice(pick % this.#products.length, 1)) {
      other.#products.push({ ...product, number: other.#made++ });
    }
  }

  change(pick, fields) {
    Object.assign(this.#products[pick % this.#products.length] ?? {}, fields);
  }

  breakPage(pick, fault) {
    const listings = Array.from({ length: LISTING_PAGES }, (_, page) => `/${this.name}/list/${page}`);
    const paths = [...this.#products.map((product) => this.#pathOf(product)), ...listings];
    this.faults.set(paths[pick % paths.length], fault);
  }

  /** `{ status, data, hasEtag }`, where only a sound page has `data`. */
  page(path) {
    const fault = this.faults.get(path);
    if (fault in HANDLED) return { status: 503, sentStatus: HANDLED[fault] };
    if (fault !== undefined) return { status: fault === 'captcha' ? 200 : fault };
    const [, , kind, digits] = path.split('/');
    const data = kind === 'list' ? this.#listing(Number(digits)) : this.#product(Number(digits));
    if (data === undefined) return { status: 404 };
    data.items = data.items.filter((item) => this.tables.includes(item.kind)).map((item) => this.#withCode(item));
    return { status: 200, data, hasEtag: this.etags === 'all' || (this.etags === 'products' && kind !== 'list') };
  }

  #listing(page) {
    const products = this.#products.filter((product) => product.page === page);
    return {
      items: products.map((product) => this.#item('listings', product)),
      products: products.map((product) => this.#pathOf(product)),
      next: this.#products.some((product) => product.page > page) ? `/${this.name}/list/${page + 1}` : undefined,
    };
  }

  #product(number) {
    const product = this.#products.find((candidate) => candidate.number === number);
    if (product === undefined) return undefined;
    const offers = Array.from({ length: product.offers }, (_, seller) => ({
      kind: 'offers',
      id: `${product.id}-${seller}`,
      product: product.id,
      batch: `product${number}`,
      price: seller === 0 ? product.price : 9,
    }));
    return { items: [this.#item('products', product), ...offers] };
  }

  /** A batch spans pages and shops, and one id stands in two tables. */
  #item(kind, { id, number, price }) {
    return { kind, id, batch: `batch${number % 2}`, price };
  }

  /** A key of whole numbers, for the tables that want one. */
  #withCode(item) {
    const code = Number.parseInt(hash('md5', item.id).slice(0, 7), 16);
    return this.hasCodes ? { ...item, code: item.id === this.retyped ? String(code) : code } : item;
  }

  #pathOf({ number }) {
    return `/${this.name}/product/${number}`;
  }
}
