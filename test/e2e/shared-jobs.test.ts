// Jobs of one spider that write one table. The model test covers their ordinary days.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { expectExit } from '../support/catalogue.ts';
import { BY_ID, jsonShop, REPLACE } from '../support/json-shop.ts';
import { project, spiderSource } from '../support/project.ts';
import { serve } from '../support/site.ts';

const DELETE = { ...BY_ID, ON_REMOVED: 'delete' };
const parse = `*parse(response) {
    const categories = response.json();
    for (const id of categories[this.args.category] ?? Object.values(categories).flat()) yield { id };
  }`;

const STOPPING_PARSE = `async *parse(response) {
  const { items = [], links = [] } = response.json();
  yield* items;
  if (process.env.STOP) {
    process.kill(process.pid, 'SIGTERM');
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
  yield* response.followAll({ urls: links });
}`;

async function shopWith(t, categories) {
  const shop = await jsonShop(t, { '/': categories }, { parse });
  const ids = () => shop.app.sql('SELECT id FROM shop ORDER BY id').map(({ id }) => id);
  return { ...shop, ids: () => ids().join('') };
}

describe('jobs of one spider', { concurrency: 2 }, () => {
  test('remove only their own rows, beside the job without arguments and without any journal', async (t) => {
    const categories = { tea: ['a', 'b', 'c'], mugs: ['x', 'y'] };
    const shop = await shopWith(t, categories);
    async function idsAfter(...words) {
      rmSync(shop.app.path('storage/journals'), { recursive: true, force: true });
      await shop.passes(DELETE, ...words);
      return shop.ids();
    }
    await idsAfter();
    assert.equal(await idsAfter('-a', 'category=tea'), 'abcxy');
    Object.assign(categories, { tea: ['a', 'b'], mugs: ['x'] });
    // The job without arguments may still have c, in another category.
    assert.equal(await idsAfter('-a', 'category=tea'), 'abcxy');
    assert.equal(await idsAfter(), 'abx');
  });

  test('export an unchanged item again that another job has removed', async (t) => {
    const categories = { tea: ['a', 'b', 'c'], mugs: ['x', 'y'] };
    const shop = await shopWith(t, categories);
    const crawlTea = () => shop.passes({ ...DELETE, INCREMENTAL: true }, '-a', 'category=tea');
    await shop.passes(DELETE);
    await crawlTea();
    categories.tea.pop();
    await shop.passes(DELETE);
    assert.equal(shop.ids(), 'abxy');
    categories.tea.push('c');
    for (let runs = 0; runs < 2; runs++) await crawlTea();
    assert.equal(shop.ids(), 'abcxy');
  });

  test('export an unchanged item again that another job has overwritten', async (t) => {
    const shop = await jsonShop(t, { '/': {} }, { parse: "*parse() { yield { id: 'a', price: this.args.price }; }" });
    const crawlHourly = () => shop.passes({ ...BY_ID, INCREMENTAL: true }, '-a', 'price=1');
    await crawlHourly();
    await shop.passes(BY_ID, '-a', 'price=2');
    await crawlHourly();
    assert.deepEqual(shop.app.sql('SELECT price FROM shop'), [{ price: '1' }]);
  });

  test('export an item again that was overwritten just after it was fetched, on a whole second', async (t) => {
    const lateInSecond = () => sleep((1600 - (Date.now() % 1000)) % 1000, 'A page');
    const site = await serve(t, { '/': lateInSecond });
    const app = project(t, {
      'crawlers/shop.ts': spiderSource("*parse() { yield* ['a', 'b'].map((id) => ({ id, price: 1 })); }"),
      'settings.json': JSON.stringify({ ...BY_ID, INCREMENTAL: true }),
    });
    const crawl = async () => expectExit(await app.run(['shop', '-a', `url=${site.url()}`]), 0);
    await crawl();
    const nextSecond = "strftime('%Y-%m-%dT%H:%M:%S.000Z', scraped_time, '+1 second')";
    app.sql(`UPDATE shop SET price = 2, scraped_time = ${nextSecond} WHERE id = 'a' RETURNING id`);
    await crawl();
    assert.deepEqual(app.sql('SELECT DISTINCT price FROM shop'), [{ price: 1 }]);
  });

  test('export an item again whose row has given way to an older one', async (t) => {
    const shop = await jsonShop(t, { '/': { items: [{ id: 'a', price: 2 }] } });
    const settings = { ...BY_ID, INCREMENTAL: true };
    await shop.passes(settings);
    shop.execute("UPDATE shop SET price = 1, scraped_time = '2020-01-01T00:00:00.001Z'");
    await shop.passes(settings);
    assert.deepEqual(shop.prices(), ['a=2']);
  });

  test('take over the rows from before there were claims, if no other job has written any', async (t) => {
    const categories = { tea: ['a', 'b', 'c'] };
    const shop = await shopWith(t, categories);
    await shop.passes(BY_ID, '-a', 'day=1');
    categories.tea.pop();
    await shop.passes(DELETE, '-a', 'day=2');
    assert.equal(shop.ids(), 'ab');
  });

  test("replace each other's rows only when that is accepted, or only a date differs", async (t) => {
    const categories = { tea: ['a', 'b'], mugs: ['x', 'y'] };
    const shop = await shopWith(t, categories);
    await shop.passes(REPLACE, '-a', 'category=tea');
    await shop.fails(REPLACE, '-a', 'category=mugs');
    assert.equal(shop.ids(), 'ab');
    expectExit(await shop.app.run(['publish', 'shop']), 0);
    categories.mugs = ['z'];
    await shop.passes(REPLACE, '-a', 'category=mugs', '-a', 'on=2027-01-02');
    assert.equal(shop.ids(), 'z');
  });

  test('do not add to a file that a later day has replaced', async (t) => {
    const pages = { '/': { items: [{ id: 'a' }], links: ['/2'] }, '/2': 503 };
    const shop = await jsonShop(t, pages);
    const crawl = (day) => shop.passes({ CHECKS: { maxFailedRatio: null } }, '-a', `day=${day}`, '-O', 'out.jsonl');
    await crawl(1);
    pages['/2'] = { items: [{ id: 'b' }] };
    await crawl(2);
    expectExit(await shop.app.run(['retry', 'shop', '-a', 'day=1']), 2);
    assert.deepEqual(shop.app.jsonLines('out.jsonl'), [{ id: 'a' }, { id: 'b' }]);
  });

  test('do not replace the table of a later day that has passed in the meantime', async (t) => {
    const pages = { '/': { items: [{ id: 'old' }] } };
    const members = `async closed() {
      if (this.args.day === '1') await fetch(this.args.pause);
    }`;
    const shop = await jsonShop(t, pages, { members });
    const crawl = (day) => shop.run(REPLACE, '-a', `day=${day}`, '-a', `pause=${pause.url()}`);
    const pause = await serve(t, async () => {
      pages['/'].items = [{ id: 'new' }];
      await crawl(2);
      return 'over';
    });
    expectExit(await crawl(1), 3);
    expectExit(await shop.app.run(['publish', 'shop', '-a', 'day=1']), 2);
    assert.deepEqual(shop.app.sql('SELECT id FROM shop'), [{ id: 'new' }]);
  });

  test("do not swap their staged rows in for a later day's file", async (t) => {
    const pages = { '/': { items: [{ id: 'old' }] } };
    // The file cannot be replaced while a folder has its name.
    const members = `async closed() {
      if (process.env.BLOCK) (await import('node:fs')).mkdirSync(process.env.BLOCK + '/inner', { recursive: true });
    }`;
    const shop = await jsonShop(t, pages, { members });
    const crawl = (day, env) => shop.app.run(['shop', '-a', `day=${day}`, '-O', 'out.jsonl'], { env });
    expectExit(await crawl(1, { BLOCK: shop.app.path('out.jsonl') }), 4);
    rmSync(shop.app.path('out.jsonl'), { recursive: true });
    pages['/'].items = [{ id: 'new' }];
    expectExit(await crawl(2), 0);
    // The run that takes the first one's place fails, so it cannot put the file right.
    pages['/'] = 503;
    expectExit(await crawl(1), 3);
    assert.deepEqual(shop.app.jsonLines('out.jsonl'), [{ id: 'new' }]);
  });

  test('start anew if a later day has discarded their staged rows, even if its table is gone', async (t) => {
    const pages = { '/': { items: [{ id: 'old', price: 1 }] } };
    const shop = await jsonShop(t, pages);
    const crawl = (day) => shop.run(REPLACE, '-a', `day=${day}`);
    expectExit(await crawl(1), 0);
    shop.execute("CREATE TRIGGER no_swap BEFORE DELETE ON shop BEGIN SELECT RAISE(ABORT, 'Not now.'); END");
    expectExit(await crawl(2), 4);
    shop.execute('DROP TRIGGER no_swap');
    pages['/'].items = [{ id: 'new', price: 2 }];
    expectExit(await crawl(3), 0);
    shop.execute('DROP TABLE shop');
    expectExit(await crawl(2), 0);
    assert.deepEqual(shop.prices(), ['new=2']);
  });

  test("do not shrink a later day's group by following the links of an older page", async (t) => {
    const pages = {
      '/': { links: ['/a'] },
      '/a': { items: [{ id: 'a', day: 1 }] },
      '/b': { items: [{ id: 'b', day: 1 }] },
    };
    const shop = await jsonShop(t, pages, { parse: STOPPING_PARSE });
    const words = (day) => ['shop', '-a', `day=${day}`, '-s', 'WRITE_MODE=upsert', '-s', 'MERGE_KEY=day'];
    expectExit(await shop.app.run(words(1), { env: { STOP: '1' } }), 143);
    pages['/'].links.push('/b');
    expectExit(await shop.app.run(words(2)), 0);
    expectExit(await shop.app.run(words(1)), 3);
    expectExit(await shop.app.run(['publish', ...words(1)]), 2);
    assert.equal(shop.count(), 2);
  });

  for (const items of [[], [{ id: 'old' }]]) {
    test(`start anew if a later day has replaced the file since they were stopped with ${items.length} rows`, async (t) => {
      const pages = { '/': { items, links: ['/2'] }, '/2': {} };
      const shop = await jsonShop(t, pages, { parse: STOPPING_PARSE });
      const crawl = (day, env) => shop.app.run(['shop', '-a', `day=${day}`, '-O', 'out.jsonl'], { env });
      expectExit(await crawl(1, { STOP: '1' }), 143);
      pages['/'].items = [{ id: 'new' }];
      for (const day of [2, 1]) expectExit(await crawl(day), 0);
      assert.deepEqual(shop.app.jsonLines('out.jsonl'), [{ id: 'new' }]);
    });
  }

  for (const [kind, wordsOf] of Object.entries({
    'dated jobs': (day) => ['-a', `day=${day}`, '--run-id', `${day}`],
    'a named job': (day) => ['--job', 'nightly', '--run-id', `${day}`],
  })) {
    test(`rebuild a dropped history when the days of ${kind} are replayed in order`, async (t) => {
      const pages = {};
      const shop = await jsonShop(t, pages);
      const days = [1, 2, 3];
      for (const day of days) {
        pages['/'] = { items: [{ id: 'a', price: day }, { id: `only${day}` }] };
        await shop.passes({ ...BY_ID, WRITE_MODE: 'history', ARCHIVE_ENABLED: true }, ...wordsOf(day));
      }
      shop.execute('DROP TABLE shop');
      for (const day of days) expectExit(await shop.app.run(['replay', 'shop', ...wordsOf(day)]), 0);
      assert.deepEqual(shop.prices().slice(0, 3), ['a=1', 'a=2', 'a=3']);
    });
  }

  test('replace only the same items while the runs table cannot be read', async (t) => {
    const categories = { tea: ['a', 'b'], mugs: ['x', 'y'] };
    const shop = await shopWith(t, categories);
    await shop.passes(REPLACE, '-a', 'category=tea');
    shop.execute('ALTER TABLE _crawlpipe_runs RENAME TO old; CREATE VIEW _crawlpipe_runs AS SELECT uuid FROM old');
    await shop.passes(REPLACE, '-a', 'category=tea');
    await shop.fails(REPLACE, '-a', 'category=mugs');
    categories.tea = ['c', 'd'];
    await shop.fails(REPLACE, '-a', 'category=tea');
    assert.equal(shop.ids(), 'ab');
    shop.execute('DROP VIEW _crawlpipe_runs; ALTER TABLE old RENAME TO _crawlpipe_runs');
    expectExit(await shop.app.run(['retry', 'shop']), 0);
    assert.equal(shop.ids(), 'cd');
  });
});
