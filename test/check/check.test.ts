import assert from 'node:assert/strict';
import { readdirSync, rmSync } from 'node:fs';
import { describe, test } from 'node:test';
import fc from 'fast-check';
import { differencesBetween } from '../../src/check/differences.ts';
import { CATALOGUE_SPIDER, catalogue, expectExit, productPage } from '../support/catalogue.ts';
import { project } from '../support/project.ts';

const EXPECTED = 'crawlers/recordings/shop/expected.json';

function edit(app, from, to) {
  app.write('crawlers/shop.ts', app.read('crawlers/shop.ts').replace(from, to));
}

async function check(app, code, ...words) {
  const { stdout, stderr, ...result } = await app.run(['check', ...words]);
  return expectExit({ ...result, stderr: stdout + stderr }, code);
}

describe('--record and check', { concurrency: 2 }, () => {
  test('a check passes, shows a change, and accepts it, all without network or destination', async (t) => {
    const settings = { SQL_URL: 'sqlite:storage/items.db', FEEDS: { 'out.csv': {} }, ITEM_PIPELINES: { sql: 300 } };
    const { app, site, run, ids } = await catalogue(t, { count: 3, settings: { ...settings, LOG_FILE: 'log.txt' } });
    assert.match(await check(app, 2), /--record/);
    expectExit(await run('--record'), 0);
    assert.deepEqual(ids(), [0, 1, 2]);
    for (const name of ['storage', 'out.csv', 'log.txt']) rmSync(app.path(name), { recursive: true });
    const fetched = site.requests.length;

    assert.match(await check(app, 0), /shop: ok, 3 items/);
    edit(app, '.price::text', '.cost::text');
    assert.match(await check(app, 3, 'shop'), /changed on http\S+\/p\/1: .*\n +- price: "1\.50"\n +\+ price: null/);
    await check(app, 0, 'shop', '--update');
    await check(app, 0, 'shop');
    edit(app, 'yield { id', 'if (id === 2) throw new Error("no such tea"); yield { id');
    assert.match(
      await check(app, 3),
      /p\/2 fails \(callback-error\).*missing from.*no such tea \(at crawlers\/shop\.ts:\d+/s,
    );
    edit(app, '*parse', '*(');
    assert.match(await check(app, 2), /shop\.ts cannot be loaded/);

    assert.equal(site.requests.length, fetched);
    assert.deepEqual(['storage', 'out.csv', 'log.txt'].filter(app.exists), []);
  });

  test("the current time and a module's own state do not differ, and a random field can be ignored", async (t) => {
    const times = 'at: new Date(), ms: Date.now(), text: Date(), big: 2n ** 70n, deep: { random: Math.random() }';
    const { app, run } = await catalogue(t, {
      count: 2,
      spider: `host = new URL(this.args.url).host; ${CATALOGUE_SPIDER.replace('yield { id', `yield { ${times}, id`)}`,
      files: {
        'crawlers/helper.ts': 'export const one = 1;',
        'pipelines/count.ts': 'let count = 0; export default (item) => ({ ...item, count: ++count });',
      },
    });
    expectExit(await run('--record', '-s', 'ITEM_PIPELINES={count: 1}', '-o', '-'), 0);
    const changed = (await check(app, 3)).match(/^ +[+-] [\w.]+/gm).map((line) => line.trim().slice(2));
    assert.deepEqual([...new Set(changed)], ['deep.random']);
    await check(app, 0, '--ignore', 'deep.random', '--update');
    await check(app, 0);
    assert.match(app.read(EXPECTED), /"count": 2/);
  });

  test('a sample with --limit can be checked, and no secret is recorded', async (t) => {
    const { app, run } = await catalogue(t, {
      count: 40,
      page: (id) => `${productPage(id)} hunter22`,
      spider: CATALOGUE_SPIDER.replace('yield { id', 'yield { note: this.args.api_token + response.text, id'),
    });
    const secrets = ['-a', 'api_token=hunter22', '-s', 'SHOP_PASSWORD=hunter33'];
    expectExit(await run('--record', '--limit', '3', '-s', 'CONCURRENT_REQUESTS=1', ...secrets), 0);
    for (const name of readdirSync(app.path('crawlers/recordings/shop'))) {
      assert.doesNotMatch(app.read(`crawlers/recordings/shop/${name}`), /hunter/, name);
    }
    assert.match(await check(app, 0), /ok, 3 items/);
  });

  test('a failed run and an empty replay leave no expectation', async (t) => {
    const { app, run } = await catalogue(t, { count: 0 });
    assert.match(expectExit(await run('--record'), 3), /items were not recorded/);
    assert.match(await check(app, 3, 'shop', '--update'), /no item/);
    assert.equal(app.exists(EXPECTED), false);
    app.write(EXPECTED, '{ "pages": [] }');
    assert.match(await check(app, 2, 'shop'), /expected\.json must have/);
  });

  test('the shipped recording of banks has its items', async (t) => {
    assert.match(await check(project(t), 0, 'banks'), /ok, 10 items/);
  });
});

test('order makes no difference, and a doubled or lost item always does', () => {
  const items = fc.array(fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.jsonValue({ maxDepth: 1 })), {
    minLength: 1,
  });
  const differ = (before, after) =>
    differencesBetween({ pages: { one: before }, failures: [] }, { pages: { two: after }, failures: [] }, []).length >
    0;
  const property = fc.property(items, (all) => {
    const turned = all.toReversed().map((item) => Object.fromEntries(Object.entries(item).toReversed()));
    assert.deepEqual(
      [differ(all, turned), differ(all, [...all, all[0]]), differ(all, all.slice(1))],
      [false, true, true],
    );
  });
  fc.assert(property, { seed: 8 });
});
