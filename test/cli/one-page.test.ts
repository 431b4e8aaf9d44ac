import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { COMMANDS } from '../../src/cli/registry.ts';
import { needsChromium } from '../support/browser.ts';
import { expectExit } from '../support/catalogue.ts';
import { project, spiderSource } from '../support/project.ts';
import { redirect, serve } from '../support/site.ts';

const LATIN = Buffer.from('<h1>café</h1>', 'latin1');

const SITE = {
  '/': '<h1>Home</h1><a href="/p/1">one</a>',
  '/old': redirect('/'),
  '/latin': { body: LATIN, headers: { 'content-type': 'text/html; charset=latin1' } },
  '/login': { headers: { 'set-cookie': 'session=1' } },
  '/who': ({ headers }) => `<h1>${headers.cookie} ${headers['x-mark']} ${headers['user-agent']}</h1>`,
  '/app': '<h1></h1><script>document.querySelector("h1").textContent = "drawn"</script>',
};

const SHOP = spiderSource(`
  customSettings = { ITEM_PIPELINES: { shout: 100, sql: 300 }, USER_AGENT: 'shopper' };
  *parse(response) { yield* response.followAll({ css: 'a', callback: this.product, cbKwargs: { id: 1 } }); }
  *product(response, { id }) { yield { id, name: response.css('h1::text').get() }; }
  broken(response) { return response.nothing.here; }`);

const FILES = {
  'page.html': '<h1>Local</h1>',
  'crawlers/shop.ts': SHOP,
  'pipelines/shout.ts': 'export default (item) => ({ ...item, name: item.name.toUpperCase() });',
};

const BANKS_PAGE = 'https://web.archive.org/web/20230908091635/https://en.wikipedia.org/wiki/List_of_largest_banks';

const HEADING = "response.css('h1::text').get()";

async function printed(app, ...words) {
  const result = await app.run(words);
  expectExit(result, 0);
  return result.stdout;
}

describe('commands for one page', { concurrency: 2 }, () => {
  test('shell evaluates code against a URL or a file', async (t) => {
    const [site, app] = [await serve(t, SITE), project(t, FILES)];
    assert.equal(await printed(app, 'shell', site.url('/old'), '-c', HEADING), 'Home\n');
    assert.equal(await printed(app, 'shell', 'page.html', '-c', `const name = ${HEADING}; [name]`), "[ 'Local' ]\n");
    assert.equal(await printed(app, 'shell', '-c', `await fetch('${site.url('/latin')}'), ${HEADING}`), 'café\n');
    assert.match(await printed(app, 'shell', 'page.html', '-c', "response.css('h1')"), /<h1>Local<\/h1>/);
    assert.match(expectExit(await app.run(['shell', 'page.html', '-c', 'respons']), 2), /respons is not defined/);
  });

  test('the prompt takes lines in turn, and survives errors', async (t) => {
    const [site, app] = [await serve(t, SITE), project(t, FILES)];
    const { child, done } = app.start(['shell', 'page.html']);
    const lines = [
      `const first = ${HEADING}`,
      'oops',
      "fetch('gone.html')",
      `fetch('${site.url()}')`,
      `[first, ${HEADING}]`,
    ];
    child.stdin.end([...lines, `await fetch('${site.url('/latin')}')`, HEADING].join('\n'));
    const result = await done;
    expectExit(result, 0);
    assert.match(result.stdout, /oops is not defined.*No file matches gone\.html.*\[ 'Local', 'Home' \]\n'café'\n$/s);
  });

  test('fetch prints the bytes or the headers, and fails on an error status', async (t) => {
    const [site, app] = [await serve(t, SITE), project(t, FILES)];
    assert.equal(await printed(app, 'fetch', site.url('/latin')), LATIN.toString());
    assert.equal(await printed(app, 'fetch', 'page.html'), '<h1>Local</h1>');
    assert.match(
      await printed(app, 'fetch', site.url('/old'), '--headers'),
      /^200 http\S+\/\ncontent-type: text\/html\n/,
    );
    assert.match(expectExit(await app.run(['fetch', site.url('/gone')]), 3), /HTTP 404/);
    assert.match(await printed(app, 'fetch', '--spider', 'banks', '--offline', BANKS_PAGE), /JPMorgan/);
  });

  test("a spider's login, middlewares and settings apply", async (t) => {
    const site = await serve(t, SITE);
    const app = project(t, {
      'middlewares/mark.ts': "export default (request) => { request.headers['x-mark'] = 'marked'; };",
      'crawlers/shop.ts': spiderSource(`
        customSettings = { USER_AGENT: 'shopper', DOWNLOADER_MIDDLEWARES: { mark: 1 } };
        login(session) { return session.fetch('${site.url('/login')}'); }`),
    });
    assert.equal(
      await printed(app, 'fetch', site.url('/who'), '--spider', 'shop'),
      '<h1>session=1 marked shopper</h1>',
    );
  });

  test('parse shows items and requests, follows nothing and stores nothing', async (t) => {
    const [site, app] = [await serve(t, SITE), project(t, FILES)];
    assert.deepEqual(JSON.parse(await printed(app, 'parse', site.url())), {
      items: [],
      requests: [{ url: site.url('/p/1'), callback: 'product', cbKwargs: { id: 1 } }],
    });
    const product = ['parse', 'page.html', '--spider', 'shop', '--callback', 'product', '--cbkwargs', '{id: 7}'];
    assert.deepEqual(JSON.parse(await printed(app, ...product)).items, [{ id: 7, name: 'Local' }]);
    assert.deepEqual(JSON.parse(await printed(app, ...product, '--pipelines')).items, [{ id: 7, name: 'LOCAL' }]);
    assert.match(expectExit(await app.run(['parse', site.url(), '-c', 'prodcut']), 2), /Did you mean product/);
    assert.equal(site.pages().length, 1);
    assert.equal(app.exists('storage'), false);
    const log = expectExit(await app.run(['parse', site.url(), '-c', 'broken']), 3);
    assert.ok(log.includes(site.url()) && log.includes('crawlers/shop.ts:8'), log);
  });

  test('--browser renders, and keeps the page open', needsChromium, async (t) => {
    const [site, app] = [await serve(t, SITE), project(t, FILES)];
    const code = `[${HEADING}, await response.page.textContent('h1')].join()`;
    assert.equal(await printed(app, 'shell', site.url('/app'), '--browser', '-c', code), 'drawn,drawn\n');
    assert.match(await printed(app, 'parse', site.url('/app'), '--browser', '-c', 'product'), /"name":"drawn"/);
  });

  test('settings shows values, sources and the chain, without secrets', async (t) => {
    const app = project(t, {
      ...FILES,
      'settings.json': '{ "DOWNLOAD_DELAY": 2, "BIGQUERY_SERVICE_ACCOUNT": { "private_key": "hunter22" } }',
      '.env': 'CRAWL_SQL_URL=postgres://ann:hunter33@db/x\nCRAWL_SHOP_PASSWORD=pw',
    });
    const text = await printed(app, 'settings', 'shop', '-s', 'RETRY_TIMES=1');
    assert.match(text, /DOWNLOAD_DELAY +2 +\(settings\.json\)/);
    assert.match(text, /USER_AGENT +"shopper" +\(customSettings\)/);
    assert.match(text, /RETRY_TIMES +1 +\(-s\)/);
    assert.match(text, /ROBOTSTXT_OBEY +true +\(default\)/);
    assert.match(text, /100 shout +pipelines\/shout\.ts\n +300 sql +to postgres:\/\/ann:\*\*\*@db\/x\n$/);
    assert.doesNotMatch(text, /hunter|"pw"/);
    assert.equal(await printed(app, 'settings', '--get', 'SQL_URL'), 'postgres://ann:***@db/x\n');
  });

  test('every command has help with an example', async (t) => {
    const app = project(t);
    for (const name of Object.keys(COMMANDS)) assert.match(await printed(app, name, '--help'), /\nExamples:\n {2}\S/);
  });
});
