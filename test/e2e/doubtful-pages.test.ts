// Pages that load, and still say nothing of the items that they gave before.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { describe, test } from 'node:test';
import { catalogue, expectExit, productPage, range } from '../support/catalogue.ts';
import { jsonShop } from '../support/json-shop.ts';
import { project, spiderSource } from '../support/project.ts';
import { serve } from '../support/site.ts';

const HISTORY = { WRITE_MODE: 'history', ITEM_KEY: ['id'], RETRY_TIMES: 0 };
const LENIENT = { ...HISTORY, CHECKS: { maxRejectedRatio: null, maxCountDrop: null, maxCoverageDrop: null } };
const LINKS = "*parse(response) { yield* response.followAll({ css: 'a', callback: this.product }); }";

const currentOf = (app, field = 'id') =>
  app.sql(`SELECT ${field} FROM shop WHERE valid_to IS NULL ORDER BY 1`).map((row) => row[field]);

const SINCE = { SINCE: '2024-02-01' };

/** A sitemap with a page from January and one from March. */
async function twoMonths(t, code, settings) {
  const state = { isDown: false };
  const site = await serve(t, ({ path }) => {
    const entry = (month) => `<url><loc>${site.url(`/${month}`)}</loc><lastmod>2024-0${month}-01</lastmod></url>`;
    if (state.isDown) return 503;
    return path === '/' ? `<urlset>${entry(1)}${entry(3)}</urlset>` : path;
  });
  const spider = spiderSource(code, { base: 'SitemapSpider' });
  const app = project(t, { 'crawlers/shop.ts': spider, 'settings.json': JSON.stringify(settings) });
  return { app, state, run: (env = {}) => app.run(['shop', '-a', `url=${site.url()}`], { env }) };
}

for (const options of ["writeMode: 'upsert', mergeKey: 'year'", "writeMode: 'replace'"]) {
  test(`a table with ${options} keeps the rows of pages from before sitemapSince`, async (t) => {
    const code = `tables = { shop: { ${options} } };
    sitemapSince = process.env.SINCE;
    *parse({ text }) { yield { year: 2024, id: text }; }`;
    const { app, run } = await twoMonths(t, code, {});
    for (const env of [{}, SINCE]) expectExit(await run(env), 0);
    assert.deepEqual(app.sql('SELECT id FROM shop ORDER BY id'), [{ id: '/1' }, { id: '/3' }]);
  });
}

describe('a history', { concurrency: 2 }, () => {
  test('keeps the item of a page that has lost its key, and closes one that is gone', async (t) => {
    const spider = `${LINKS} *product(response) { yield response.json(); }`;
    const page = (id) => JSON.stringify({ id: `p${id}`, price: 1 });
    const shop = await catalogue(t, { count: 5, page, spider, settings: LENIENT });
    expectExit(await shop.run(), 0);
    const keys = [null, '', ' ', 'p3'];
    Object.assign(shop.state, { count: 4, page: (id) => JSON.stringify({ id: keys[id], price: 1 }) });
    expectExit(await shop.run('--stats', 'stats.json'), 0);
    assert.deepEqual(currentOf(shop.app), ['p0', 'p1', 'p2', 'p3']);
    assert.equal(JSON.parse(shop.app.read('stats.json'))['items/rejected'], 3);
  });

  test('that waits for the checks gets no row from a run with too many blank keys', async (t) => {
    const spider = `${LINKS} *product(response) { yield response.json(); }`;
    const page = (id) => JSON.stringify({ id: id < 2 ? `p${id}` : '' });
    const shop = await catalogue(t, { count: 1, page, spider, settings: { ...HISTORY, PUBLISH: 'on-success' } });
    expectExit(await shop.run(), 0);
    shop.state.count = 3;
    const failed = await shop.run();
    expectExit(failed, 3);
    assert.match(failed.stderr + failed.stdout, /maxRejectedRatio.*id is blank/);
    assert.deepEqual(currentOf(shop.app), ['p0']);
  });

  test('keeps the item of an error page that the spider handles, and a retry fetches that page', async (t) => {
    const spider = `handleHttpStatusList = [404, 503]; ${LINKS}
      *product(response) { for (const title of response.css('h1')) yield { id: title.text() }; }`;
    const page = (id) => (id < 3 ? `<h1>p${id}</h1>` : 'This callback often yields nothing.');
    const shop = await catalogue(t, { count: 6, page, spider, settings: LENIENT });
    expectExit(await shop.run(), 0);
    shop.state.page = (id) => [503, 404][id] ?? page(id);
    expectExit(await shop.run(), 0);
    assert.deepEqual(currentOf(shop.app), ['p0', 'p2']);
    shop.state.page = () => 404;
    expectExit(await shop.app.run(['retry', 'shop']), 0);
    assert.deepEqual(currentOf(shop.app), ['p2']);
  });

  test('keeps the item of a page whose answer a middleware ignores, but not of one that it leaves out', async (t) => {
    const middleware = `import { IgnoreRequest } from 'crawlpipe';
      export default class {
        processRequest({ url }) { if (url.endsWith(process.env.LEFT_OUT)) throw new IgnoreRequest(); }
        processResponse(_, { status }) { if (status >= 400) throw new IgnoreRequest(); }
      }`;
    const settings = { ...LENIENT, DOWNLOADER_MIDDLEWARES: { bans: 1 } };
    const shop = await catalogue(t, { count: 4, settings, files: { 'middlewares/bans.ts': middleware } });
    expectExit(await shop.run(), 0);
    shop.state.page = (id) => [403, 404][id] ?? productPage(id);
    expectExit(await shop.app.run(['shop', '-a', `url=${shop.site.url()}`], { env: { LEFT_OUT: '/2' } }), 0);
    assert.deepEqual(currentOf(shop.app), [0, 3]);
  });

  test("keeps the item of a rule's empty page, although another rule's pages are all empty", async (t) => {
    const spider = spiderSource(
      `rules = [new Rule(new LinkExtractor({ allow: '/p/[01]' }), { callback: 'product' }), new Rule(new LinkExtractor())];
      *product(response) { for (const price of response.css('.price')) yield { id: price.text() }; }`,
      { base: 'CrawlSpider', imports: 'LinkExtractor, Rule' },
    );
    const shop = await catalogue(t, { count: 5, settings: LENIENT, files: { 'crawlers/shop.ts': spider } });
    expectExit(await shop.run(), 0);
    shop.state.page = (id) => (id === 0 ? 'Are you a robot?' : productPage(id));
    expectExit(await shop.run(), 0);
    assert.deepEqual(currentOf(shop.app), ['0.50', '1.50']);
  });

  test('starts with every item after incremental upserts, and a stored file is no change', async (t) => {
    const spider = `${LINKS} *product({ url }) { yield { id: 1, file_urls: [url] }; }`;
    const settings = { ...HISTORY, SQL_URL: 'sqlite:storage/items.db', ITEM_PIPELINES: { files: 1 } };
    const shop = await catalogue(t, { count: 1, spider, settings });
    expectExit(await shop.run('-s', 'INCREMENTAL=true', '-s', 'WRITE_MODE=upsert', '-o', 'changes.jsonl'), 0);
    rmSync(shop.app.path('storage/files'), { recursive: true });
    expectExit(await shop.run('-s', 'INCREMENTAL=true', '-o', 'changes.jsonl'), 0);
    const versions = () => shop.app.sql('SELECT valid_to FROM shop WHERE valid_from IS NOT NULL');
    assert.deepEqual(versions(), [{ valid_to: null }]);
    expectExit(await shop.run('-s', 'INCREMENTAL=true', '-o', 'changes.jsonl'), 0);
    assert.equal(shop.app.jsonLines('changes.jsonl').length, 1);
    expectExit(await shop.run(), 0);
    assert.deepEqual(versions(), [{ valid_to: null }]);
  });

  test('keeps the items of both spellings of its name, and takes them from a worker as they are', async (t) => {
    const spider = `*parse() {
      yield { id: 1, SQL_TABLE: 'Shop', ...JSON.parse('{ "tags": { "__proto__": 1 } }') };
      yield { id: 2, SQL_TABLE: 'shop' };
    }`;
    const shop = await catalogue(t, { spider, settings: HISTORY });
    expectExit(await shop.run(), 0);
    expectExit(await shop.run('--workers', '1'), 0);
    assert.deepEqual(shop.app.sql('SELECT tags, valid_to FROM shop ORDER BY id'), [
      { tags: '{"__proto__":1}', valid_to: null },
      { tags: null, valid_to: null },
    ]);
  });

  test("keeps the items of the spider's own table when others spell its name differently", async (t) => {
    const shop = await jsonShop(t, { '/': { items: [{ id: 'a' }, { id: 'b', SQL_TABLE: 'Shop' }] } });
    for (const _ of [1, 2]) await shop.passes(HISTORY);
    assert.deepEqual(currentOf(shop.app), ['a', 'b']);
  });

  for (const [fault, page] of Object.entries({ 'lacks its key': { items: [{ id: '' }] }, 'is missing': {} })) {
    test(`keeps an item that has a new address, where it ${fault}`, async (t) => {
      const pages = { '/a': { items: [{ id: 'a' }] }, '/b': { items: [{ id: 'b' }] }, '/new-b': page };
      const parse = `*parse(response) { yield* response.followAll({ urls: response.json().links, callback: this.product }); }
        *product(response) { yield* response.json().items ?? []; }`;
      const shop = await jsonShop(t, pages, { parse });
      for (const link of ['/b', '/new-b', '/new-b']) {
        pages['/'] = { links: ['/a', link] };
        await shop.passes(LENIENT);
      }
      assert.deepEqual(currentOf(shop.app), ['a', 'b']);
    });
  }

  test('removes nothing after an item without a key, if the pages of its rows are not known', async (t) => {
    const spider = `${LINKS} *product(response) { yield response.json(); }`;
    const page = (id) => JSON.stringify({ id, valid_to: 'May' });
    const shop = await catalogue(t, {
      count: 3,
      page,
      spider,
      settings: { ...HISTORY, CHECKS: { maxRejectedRatio: null } },
    });
    expectExit(await shop.run(), 0);
    rmSync(shop.app.path('storage/journals'), { recursive: true });
    shop.state.page = (id) => page(id || null);
    // The item's own valid_to is not taken for an empty field, either.
    expectExit(await shop.run(), 0);
    assert.deepEqual(currentOf(shop.app), [0, 1, 2]);
  });

  test('stays as it is when the key gets a field that its rows lack', async (t) => {
    const spider = '*parse() { yield { id: 1, size: this.settings.SIZE }; }';
    const shop = await catalogue(t, { spider, settings: HISTORY });
    expectExit(await shop.run(), 0);
    expectExit(await shop.run('-s', 'SIZE=M', '-s', 'ITEM_KEY=id,size'), 3);
    assert.deepEqual(currentOf(shop.app), [1]);
  });

  test('keeps the items of the pages that sitemapSince leaves out, even if start() sets it', async (t) => {
    const code = `start() { this.sitemapSince = process.env.SINCE; return super.start(); }
      *parse({ text }) { yield { id: text }; }`;
    const { app, run } = await twoMonths(t, code, HISTORY);
    for (const env of [{}, SINCE]) expectExit(await run(env), 0);
    assert.deepEqual(currentOf(app), ['/1', '/3']);
  });

  test('is filled by runs with sitemapSince, whose counts are not mixed with those of full runs', async (t) => {
    let count = 20;
    const site = await serve(t, ({ path }) => {
      const entry = (_, id) => `<url><loc>${site.url(`/${id}`)}</loc><lastmod>202${id ? 3 : 4}-03-01</lastmod></url>`;
      return path === '/' ? `<urlset>${Array.from({ length: count }, entry).join('')}</urlset>` : path;
    });
    const spider = spiderSource('sitemapSince = process.env.SINCE; *parse({ text }) { yield { id: text }; }', {
      base: 'SitemapSpider',
    });
    const app = project(t, {
      'crawlers/shop.ts': spider,
      'settings.json': JSON.stringify({ ...HISTORY, ARCHIVE_ENABLED: true }),
    });
    const run = (env = {}, ...words) => app.run(['shop', '-a', `url=${site.url()}`, ...words], { env });
    expectExit(await run(), 0);
    expectExit(await run(SINCE, '-O', 'all.jsonl'), 3);
    expectExit(await run(SINCE), 0);
    app.write('crawlers/shop.ts', spider.replace('id: text', 'id: text, version: 2'));
    expectExit(await app.run(['replay', 'shop', '--run', '1']), 0);
    assert.equal(currentOf(app, 'version').filter((version) => version === 2).length, 20);
    count = 5;
    assert.match(expectExit(await run(), 3), /item count fell to 5, from 20/);
  });

  test('keeps its items when a full run is retried with sitemapSince', async (t) => {
    const code = 'sitemapSince = process.env.SINCE; *parse({ text }) { yield { id: text }; }';
    const { app, run, state } = await twoMonths(t, code, HISTORY);
    expectExit(await run(), 0);
    state.isDown = true;
    expectExit(await run(), 3);
    state.isDown = false;
    expectExit(await app.run(['retry', 'shop'], { env: SINCE }), 0);
    assert.deepEqual(currentOf(app), ['/1', '/3']);
  });

  test('is corrected by a replay, except where the archive has masked a value', async (t) => {
    const spider = (version) => `${LINKS} *product(response) { yield { ...response.json(), version: ${version} }; }`;
    const links = ['/a.jpg?key=abcdef', '/b.jpg?size=4096', '/***.jpg'];
    const page = (id) => JSON.stringify({ id, link: links[id] });
    const settings = { ...LENIENT, ARCHIVE_ENABLED: true, MAX_TOKENS: '4096' };
    const shop = await catalogue(t, { count: 3, page, spider: spider(1), settings });
    expectExit(await shop.run(), 0);
    shop.app.write('crawlers/shop.ts', spiderSource(spider(2)));
    expectExit(await shop.app.run(['replay', 'shop', '--run', '1']), 0);
    assert.deepEqual(currentOf(shop.app, 'link'), links.toSorted());
    assert.deepEqual(currentOf(shop.app, 'version'), [1, 2, 2]);
  });
});

test('a 304 for one language of a URL does not stand for the others', async (t) => {
  const site = await serve(t, {
    '/': ({ headers }) =>
      headers['if-none-match'] ? 304 : { headers: { etag: '"1"' }, body: headers['accept-language'] },
  });
  const spider = spiderSource(`tables = { shop: { key: 'id', writeMode: 'history' }, log: {} };
    *start() {
      for (const language of process.env.LANGUAGES.split(',')) {
        yield new Request(this.args.url, { dontFilter: true, headers: { 'accept-language': language } });
      }
    }
    *parse({ text }) { yield this.item('shop', { id: text }); yield this.item('log', { text }); }`);
  const app = project(t, { 'crawlers/shop.ts': spider, 'settings.json': '{ "INCREMENTAL": true }' });
  const run = async (LANGUAGES) =>
    expectExit(await app.run(['shop', '-a', `url=${site.url()}`], { env: { LANGUAGES } }), 0);
  for (const _night of range(2)) await run('de,en');
  assert.deepEqual(currentOf(app), ['de', 'en']);
  assert.deepEqual(app.sql('SELECT text FROM log ORDER BY text'), [{ text: 'de' }, { text: 'en' }]);
  await run('fr,en');
  assert.deepEqual(currentOf(app), ['en', 'fr']);
});

test('a page is parsed again when the default headers or a field of the spider change', async (t) => {
  const page = (_, { headers }) =>
    headers['if-none-match'] ? 304 : { headers: { etag: '"1"' }, body: headers['accept-language'] };
  const spider = `login() { this.rate = process.env.RATE; } ${LINKS}
    *product({ text }) { yield { id: 1, text: text + this.rate }; }`;
  const shop = await catalogue(t, { count: 1, page, spider, settings: { ...HISTORY, INCREMENTAL: true } });
  for (const [language, RATE, unchanged] of [
    ['de', '1', 0],
    ['fr', '1', 0],
    ['fr', '2', 0],
    ['fr', '2', 1],
  ]) {
    const env = { RATE, CRAWL_DEFAULT_REQUEST_HEADERS: JSON.stringify({ 'Accept-Language': language }) };
    expectExit(await shop.app.run(['shop', '-a', `url=${shop.site.url()}`, '--stats', 'stats.json'], { env }), 0);
    assert.deepEqual(currentOf(shop.app, 'text'), [language + RATE]);
    assert.equal(JSON.parse(shop.app.read('stats.json'))['downloader/response_status_count/304'] ?? 0, unchanged);
  }
});

test("a secret in the spider's own close reason or counter is masked", async (t) => {
  const spider = `*parse() {
    this.stats.inc('seen/' + this.args.token);
    yield { id: 1 };
    throw new CloseSpider('spent ' + this.args.token);
  }`;
  const shop = await catalogue(t, { spider });
  expectExit(await shop.run('-a', 'token=s3cr3t-value', '--stats', 'stats.json'), 0);
  const stats = shop.app.read('stats.json');
  assert.equal(JSON.parse(stats).finish_reason, 'spent ***');
  assert.doesNotMatch(stats, /s3cr3t/);
});
