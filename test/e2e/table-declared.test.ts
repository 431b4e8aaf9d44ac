// One spider with several declared tables, in each kind of destination.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { startBigQuery } from '../support/bigquery/server.ts';
import { expectExit, range } from '../support/catalogue.ts';
import { jsonShop } from '../support/json-shop.ts';
import { needsPostgres, startPostgres } from '../support/sql-servers.ts';

const members = `tables = {
    products: { key: 'id', writeMode: 'upsert' },
    offers: {
      key: ['id', 'seller'], mergeKey: 'id', writeMode: 'upsert', checks: { minCoverage: { price: 0.9 } },
      schema: { type: 'object', properties: { id: { type: 'integer' }, seller: { type: 'string' }, price: { type: ['number', 'null'] } } },
    },
    stock: { writeMode: 'replace' },
    reviews: {},
  };`;
const parse = `*parse(response) {
    for (const link of response.json().links) yield response.follow(link, { callback: this.product });
  }
  *product(response) {
    const { id, price, sellers } = response.json();
    yield this.item('products', { id, price });
    for (const seller of sellers) yield this.item('offers', { id, seller, price });
    yield this.item('stock', { id, price });
    yield this.item('reviews', { id, price });
  }`;

function pagesOf(count) {
  const products = range(count).map((id) => [`/p/${id}`, { id, price: 1, sellers: ['a', 'b'] }]);
  return { '/': { links: products.map(([path]) => path) }, ...Object.fromEntries(products) };
}

/** Each gives the words that choose it, and a function that reads a table. */
const DESTINATIONS = {
  SQLite: [{}, (_, shop) => [[], (table) => shop.app.sql(`SELECT * FROM ${table}`)]],
  BigQuery: [
    {},
    async (t) => {
      const bigquery = await startBigQuery(t);
      return [bigquery.args(), (table) => bigquery.rows(`scraped.${table}`)];
    },
  ],
  PostgreSQL: [
    needsPostgres(),
    async (t) => {
      const server = await startPostgres();
      t.after(() => server.stop());
      const { url } = await server.database();
      const { Client } = (await import('pg')).default;
      async function read(table) {
        const client = new Client(url);
        await client.connect();
        return (await client.query(`SELECT * FROM ${table}`).finally(() => client.end())).rows;
      }
      return [['-s', `SQL_URL=${url}`], read];
    },
  ],
};

describe('declared tables', { concurrency: 2 }, () => {
  for (const [name, [options, open]] of Object.entries(DESTINATIONS)) {
    test(`each follow their own write mode in ${name}`, options, async (t) => {
      const pages = pagesOf(2);
      const shop = await jsonShop(t, pages, { members, parse });
      const [words, read] = await open(t, shop);
      const textOf = ({ id, seller = '', price }) => `${id}${seller}=${price}`;
      const rowsOf = async (table) => (await read(table)).map(textOf).sort().join(' ');
      const all = () => Promise.all(['products', 'offers', 'stock', 'reviews'].map(rowsOf));

      await shop.passes({ INCREMENTAL: true }, ...words);
      pages['/p/0'] = { id: 0, price: 2, sellers: ['b'] };
      await shop.passes({ INCREMENTAL: true }, ...words);
      assert.deepEqual(await all(), ['0=2 1=1', '0b=2 1a=1 1b=1', '0=2 1=1', '0=1 0=2 1=1']);

      pages['/p/1'] = 503;
      await shop.fails({}, ...words);
      assert.equal(await rowsOf('stock'), '0=2 1=1');
    });
  }

  test('are written after those that they have a foreign key to, and lose their rows before them', async (t) => {
    const pages = pagesOf(2);
    const tables = `tables = {
      offers: { key: ['id', 'seller'], writeMode: 'upsert', onRemoved: 'delete' },
      products: { key: 'id', writeMode: 'upsert', onRemoved: 'delete' },
      stock: { key: 'id', writeMode: 'upsert' },
      reviews: {},
    };`;
    const shop = await jsonShop(t, pages, { members: tables, parse });
    await shop.passes({});
    shop.execute(`DROP TABLE offers; DROP TABLE products; DROP TABLE stock;
      CREATE TABLE products (id INTEGER PRIMARY KEY);
      CREATE TABLE offers (id INTEGER REFERENCES products);
      CREATE TABLE stock (id INTEGER REFERENCES products ON DELETE CASCADE)`);
    await shop.passes({});
    pages['/'].links.pop();
    await shop.passes({});
    assert.deepEqual([shop.prices('offers'), shop.prices('stock')], [['0=1', '0=1'], ['0=1']]);
  });

  test('keep the row of a removed item for as long as another table refers to it', async (t) => {
    const pages = pagesOf(4);
    const tables = `tables = {
      offers: { key: ['id', 'seller'], writeMode: 'upsert', onRemoved: 'delete' },
      products: { key: 'id', writeMode: 'upsert', onRemoved: 'delete' },
      stock: {},
      reviews: {},
    };`;
    const shop = await jsonShop(t, pages, { members: tables, parse, files: { 'storage/items.db': '' } });
    shop.execute(
      'CREATE TABLE products (id INTEGER PRIMARY KEY); CREATE TABLE offers (id INTEGER REFERENCES products)',
    );
    await shop.passes({});
    shop.execute('DELETE FROM offers WHERE id = 3');

    // The offers of a removed product may have moved to the page that fails, but the product itself cannot.
    pages['/'].links.splice(2);
    const first = pages['/p/0'];
    pages['/p/0'] = 503;
    await shop.fails({});
    const published = await shop.app.run(['publish', 'shop']);
    expectExit(published, 0);
    assert.match(published.stderr, /1 missing item not deleted, as rows of another table still refer/);
    assert.deepEqual([shop.count('products'), shop.count('offers')], [3, 6]);

    pages['/p/0'] = first;
    await shop.passes({});
    assert.deepEqual([shop.count('products'), shop.count('offers')], [2, 4]);
  });

  test('stay held if the table that they refer to would refuse too many rows', async (t) => {
    const tables = "tables = { offers: {}, products: { key: 'id', writeMode: 'upsert', onRemoved: 'delete' } };";
    const parse = `*parse() {
      yield* ['a', ''].map((id) => this.item('products', { id }));
      yield this.item('offers', { id: 'a' });
    }`;
    const shop = await jsonShop(t, { '/': {} }, { members: tables, parse, files: { 'storage/items.db': '' } });
    shop.execute('CREATE TABLE products (id TEXT PRIMARY KEY); CREATE TABLE offers (id TEXT REFERENCES products)');
    await shop.fails({});
    assert.equal(shop.count('offers'), 0);
    expectExit(await shop.app.run(['publish', 'shop']), 0);
    assert.deepEqual([shop.count('products'), shop.count('offers')], [1, 1]);
  });

  test('have their own figures and checks in --stats and in the report', async (t) => {
    const pages = pagesOf(3);
    pages['/p/0'].price = null;
    const shop = await jsonShop(t, pages, { members, parse });
    await shop.fails({}, '--stats', 'stats.json');
    const stats = JSON.parse(shop.app.read('stats.json'));
    assert.deepEqual([stats['tables/products/exported'], stats['tables/offers/exported']], [3, 6]);
    assert.deepEqual(
      Object.keys(stats).filter((key) => key.startsWith('failed_checks/')),
      ['failed_checks/offers/minCoverage'],
    );
    expectExit(await shop.app.run(['report', 'shop', '-o', 'report.html']), 0);
    for (const table of ['products', 'offers', 'stock', 'reviews'])
      assert.match(shop.app.read('report.html'), RegExp(table));
  });
});
