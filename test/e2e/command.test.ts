import assert from 'node:assert/strict';
import { cpSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { catalogue, expectExit, productPage } from '../support/catalogue.ts';
import { ROOT } from '../support/needs.ts';
import { project, spiderSource } from '../support/project.ts';

const SHOW = `start() { return ['page.html']; } parse() { return { ...this.settings, FEEDS: null }; }`;

async function settingsSeenBy(app, words = [], options = {}) {
  const result = await app.run(['show', '-o', '-', ...words], options);
  expectExit(result, 0);
  return JSON.parse(result.stdout);
}

describe('the command', { concurrency: 2 }, () => {
  test('settings merge as file, customSettings, .env, environment, -s', async (t) => {
    const app = project(t, {
      'page.html': '',
      'settings.ts': `import { defineSettings } from 'crawlpipe';
        export default defineSettings({ MY_A: 'file', MY_B: 'file', ITEM_KEY: 'sku', CHECKS: { minItems: 0 } });`,
      'crawlers/show.ts': spiderSource(
        `customSettings = { MY_B: 'spider', MY_C: 'spider', CHECKS: { maxCountDrop: null } }; ${SHOW}`,
      ),
      '.env': '\uFEFFCRAWL_MY_C=dotenv\r\nexport CRAWL_MY_D="dotenv"\r\n',
    });
    const env = { CRAWL_MY_D: 'environment', CRAWL_DOWNLOAD_DELAY: '9' };
    const seen = await settingsSeenBy(
      app,
      ['-s', 'DOWNLOAD_DELAY=0.5', '-s', 'BIGQUERY_ADD_SCRAPED_TIME=False', '-L', 'debug'],
      { env },
    );
    assert.deepEqual([seen.MY_A, seen.MY_B, seen.MY_C, seen.MY_D], ['file', 'spider', 'dotenv', 'environment']);
    assert.deepEqual([seen.DOWNLOAD_DELAY, seen.BIGQUERY_ADD_SCRAPED_TIME, seen.ITEM_KEY], [0.5, false, ['sku']]);
    assert.deepEqual([seen.CHECKS.minItems, seen.CHECKS.maxCountDrop, seen.CHECKS.maxFailedRatio], [0, null, 0.05]);
  });

  test('a settings.json is read as editors save it', async (t) => {
    const text = '\uFEFF{\r\n  // slow down\r\n  "$schema": "x", "DOWNLOAD_DELAY": "0.25", "MY_NAME": "é",\r\n}';
    const app = project(t, {
      'page.html': '',
      'crawlers/show.ts': spiderSource(SHOW),
      'settings.json': Buffer.from(text, 'utf16le'),
    });
    const seen = await settingsSeenBy(app);
    assert.deepEqual([seen.DOWNLOAD_DELAY, seen.MY_NAME], [0.25, 'é']);
  });

  test('wrong usage exits with 2 and the fix, before any request', async (t) => {
    const shop = await catalogue(t);
    const cases = [
      [['-s', 'DOWNLOAD_DEALY=1'], /Did you mean DOWNLOAD_DELAY\?/],
      [['-s', 'CONCURRENT_REQUESTS=many'], /CONCURRENT_REQUESTS \(from -s\) must be integer, got 'many'/],
      [['-s', 'CHECKS={minItem:1}'], /Did you mean minItems\?/],
      [['--ofline'], /Did you mean --offline\?/],
      [['size=3'], /-a key=value/],
      [['--settings', 'none.json'], /none.json does not exist/],
    ];
    for (const [words, message] of cases) assert.match(expectExit(await shop.run(...words), 2), message);
    assert.match(expectExit(await shop.app.run(['shpo']), 2), /Did you mean shop\?/);
    assert.match(expectExit(await shop.app.run(['qeury']), 2), /Did you mean query\?/);
    assert.deepEqual(shop.site.requests, []);
  });

  test('a broken spider file is named, and the others still run', async (t) => {
    const app = project(t, {
      'page.html': '',
      'crawlers/broken.ts': 'export default class {{',
      'crawlers/other-name.js': spiderSource(`name = 'show'; ${SHOW}`),
    });
    const listed = await app.run(['list']);
    assert.equal(listed.stdout, 'show\n');
    assert.match(listed.stderr, /crawlers\/broken.ts cannot be loaded/);
    expectExit(await app.run(['show']), 0);
    expectExit(await app.run(['crawlers/other-name.js']), 0);
    assert.match(expectExit(await app.run(['broken']), 2), /broken.ts:1/);
  });

  test('a JavaScript spider that finds another copy of crawlpipe says so', async (t) => {
    const app = project(t, { 'crawlers/show.mjs': spiderSource(SHOW, { base: 'CrawlSpider' }) });
    const copy = app.path('node_modules', 'crawlpipe');
    for (const name of ['dist', 'package.json']) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
    assert.match(expectExit(await app.run(['show']), 2), /show.mjs imports another copy of crawlpipe/);
  });

  test('query prints rows, and names wrong SQL', async (t) => {
    const shop = await catalogue(t, { count: 2 });
    expectExit(await shop.run(), 0);
    const { stdout } = await shop.app.run(['query', 'SELECT id, price FROM shop ORDER BY id']);
    assert.equal(stdout, 'id  price\n--  -----\n 0  0.50\n 1  1.50\n');
    assert.match(expectExit(await shop.app.run(['query', 'SELECT * FROM absent']), 2), /no such table/);
    assert.match(expectExit(await shop.app.run(['query', 'SELECT * FROM {table}']), 2), /--spider NAME/);
  });

  test('JSON logs, progress lines and --stats tell the same counts', async (t) => {
    const shop = await catalogue(t, {
      count: 5,
      settings: { LOG_FORMAT: 'json', LOGSTATS_INTERVAL: 0.05, DOWNLOAD_DELAY: 0.05 },
    });
    const lines = expectExit(await shop.run('--stats', 'out/stats.json'), 0)
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const stats = JSON.parse(shop.app.read('out/stats.json'));
    assert.ok(lines.some(({ progress }) => progress?.done > 0));
    assert.deepEqual({ ...lines.at(-1).stats, exit_code: 0 }, stats);
    assert.deepEqual(
      [stats.item_scraped_count, stats['downloader/response_status_count/200'], stats.finish_reason],
      [5, 6, 'finished'],
    );
  });

  test("a JSON log holds Node's warnings as lines of its own", async (t) => {
    const spider = `*start() { yield this.args.url; }
      parse() { process.emitWarning('old call with ' + this.args.password, 'DeprecationWarning'); return { id: 1 }; }`;
    const shop = await catalogue(t, { spider, page: productPage, settings: { LOG_FORMAT: 'json' } });
    for (const threads of [0, 1]) {
      const lines = expectExit(await shop.run('-a', 'password=opensesame', '-s', `WORKERS=${threads}`), 0)
        .trim()
        .split('\n');
      const warnings = lines.map((line) => JSON.parse(line)).filter(({ level }) => level === 'WARNING');
      assert.deepEqual(
        warnings.map(({ message }) => message),
        ['DeprecationWarning: old call with ***'],
      );
    }
  });

  test('secrets and control characters reach no log or stored summary', async (t) => {
    const spider = `*start() { yield this.args.url.replace('//', '//ann:hunter22@') + '?api_key=k-123456'; }
      parse() { this.logger.info('\\u001b[2J' + this.args.password + this.settings.SHOP_TOKEN); throw new Error(this.args.password); }`;
    const shop = await catalogue(t, {
      spider,
      page: productPage,
      settings: { LOG_FILE: 'logs/run.log', LOG_LEVEL: 'DEBUG' },
    });
    const log = expectExit(
      await shop.run('-a', 'password=opensesame', '-s', 'SHOP_TOKEN=t-987654', '--stats', 'logs/stats.json'),
      3,
    );
    const files = readdirSync(shop.app.path('logs')).map((name) => readFileSync(shop.app.path('logs', name), 'utf8'));
    assert.match(log, /\\u001b\[2J\*{6}/);
    for (const text of [log, ...files]) assert.doesNotMatch(text, /hunter22|k-123456|opensesame|t-987654/);
    assert.equal(files[0], log);
  });
});
