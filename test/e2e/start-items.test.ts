import assert from 'node:assert/strict';
import { test } from 'node:test';
import { expectExit } from '../support/catalogue.ts';
import { project, spiderSource } from '../support/project.ts';
import { serve } from '../support/site.ts';

/** It kills its own process once `KILL_AFTER` rows are delivered, and gives its items backwards if there is none. */
const killedSpider = (fields) =>
  spiderSource(`
    async *start() {
      const killAfter = Number(process.env.KILL_AFTER ?? 0);
      let delivered = 0;
      this.events.on('batchDelivered', ({ rows }) => {
        delivered += rows;
        if (killAfter > 0 && delivered >= killAfter) process.kill(process.pid, 'SIGKILL');
      });
      yield* this.startUrls;
      const numbers = Array.from({ length: 3000 }, (_, number) => number);
      const given = killAfter > 0 ? numbers.slice(0, Number(process.env.GIVEN)) : numbers.reverse();
      for (const number of given) yield { n: number % 1500, ${fields} };
      if (killAfter > 0) await new Promise(() => {});
    }
    *parse() { yield { n: -1 }; }`);

test('each item of start() lands once across kills, in whatever order it comes again', async (t) => {
  const site = await serve(t, { '/': 'page' });
  const folder = project(t, { 'crawlers/site.ts': killedSpider('') });
  const args = ['site', '-a', `url=${site.url()}`, '-s', 'WORKERS=1', '--stats', 'stats.json'];
  for (const GIVEN of ['1200', '2000']) {
    assert.equal((await folder.run(args, { env: { KILL_AFTER: '500', GIVEN } })).signal, 'SIGKILL');
  }
  const { code, stderr } = await folder.run(args);
  assert.equal(code, 0, stderr);
  const copies = 'SELECT copies, count(*) AS values_ FROM (SELECT count(*) AS copies FROM site GROUP BY n) GROUP BY 1';
  assert.deepEqual(folder.sql(copies).map(Object.values), [
    [1, 1],
    [2, 1500],
  ]);
  const stats = JSON.parse(folder.read('stats.json'));
  assert.deepEqual([stats['requests/total'], stats['requests/ok'], stats['items/exported']], [1, 1, 3001]);
});

test('a resumed start() whose items have changed fails the run', async (t) => {
  const folder = project(t, { 'crawlers/site.ts': killedSpider('at: new Date()') });
  await folder.run(['site'], { env: { KILL_AFTER: '500', GIVEN: '1000' } });
  const { code, stderr } = await folder.run(['site']);
  assert.equal(code, 3, stderr);
  assert.match(stderr, /1,000 items/);
});

for (const [kind, value] of Object.entries({ items: '{ pass }', requests: "this.args.url + '?pass=' + pass" })) {
  test(`so does one whose ${kind} have changed in each of several passes`, async (t) => {
    const site = await serve(t, () => 'page');
    const spider = spiderSource(`async *start() {
      const pass = process.env.PASS;
      if (pass !== 'last') this.events.on('itemScraped', () => process.kill(process.pid, 'SIGTERM'));
      yield ${value};
      if (pass !== 'last') await new Promise((resolve) => setTimeout(resolve, 60_000).unref());
    } *parse() { yield { id: 1 }; }`);
    const folder = project(t, { 'crawlers/site.ts': spider });
    const run = async (PASS) => (await folder.run(['site', '-a', `url=${site.url()}`], { env: { PASS } })).code;
    assert.deepEqual([await run('first'), await run('second'), await run('last')], [143, 143, 3]);
  });
}

test('a history takes the items that have changed before start() is resumed, but a feed does not', async (t) => {
  const spider = spiderSource(`async *start() {
    yield { id: 1, price: process.env.PRICE };
    if (process.env.PRICE !== '1') return;
    this.events.on('itemScraped', () => process.kill(process.pid, 'SIGTERM'));
    await new Promise((resolve) => setTimeout(resolve, 60_000).unref());
  }`);
  const settings = JSON.stringify({ WRITE_MODE: 'history', ITEM_KEY: 'id' });
  const folder = project(t, { 'crawlers/site.ts': spider, 'settings.json': settings });
  async function exitOnResume(...words) {
    expectExit(await folder.run(['site', ...words], { env: { PRICE: '1' } }), 143);
    return (await folder.run(['site', ...words], { env: { PRICE: '2' } })).code;
  }
  assert.equal(await exitOnResume(), 0);
  assert.deepEqual(folder.sql('SELECT price FROM site WHERE valid_to IS NULL'), [{ price: '2' }]);
  assert.equal(await exitOnResume('-O', 'items.jsonl'), 3);
});

/** The first run is killed in the middle of `start()`, once it has delivered three rows. */
async function resumed(t, urls) {
  const site = await serve(t, () => 'page');
  const folder = project(t, {
    'crawlers/site.ts': spiderSource(`
      async *start() {
        const isFirst = process.env.FIRST !== undefined;
        let delivered = 0;
        this.events.on('batchDelivered', ({ rows }) => {
          if (isFirst && (delivered += rows) >= 3) process.kill(process.pid, 'SIGKILL');
        });
        for (const url of ${urls}) yield new Request(this.args.url + url, { dontFilter: true });
        if (isFirst) await new Promise(() => {});
      }
      *parse(response) { this.state.inc('pages'); yield { page: new URL(response.url).pathname }; }`),
  });
  const args = ['site', '-a', `url=${site.url()}`];
  assert.equal((await folder.run(args, { env: { FIRST: '1' } })).signal, 'SIGKILL');
  const { code } = await folder.run(args);
  return { code, pages: folder.sql('SELECT page FROM site ORDER BY 1').map(({ page }) => page) };
}

test('each unfiltered request of start() is made once, in whatever order it comes again', async (t) => {
  const run = await resumed(t, "isFirst ? ['a', 'a', 'b'] : ['c', 'b', 'a', 'a', 'a']");
  assert.deepEqual(run, { code: 0, pages: ['/a', '/a', '/a', '/b', '/c'] });
});

test('a resumed start() whose URLs have changed fails the run, although callbacks use the state', async (t) => {
  assert.equal((await resumed(t, "['a', 'b', 'c'].map((path) => path + '?at=' + Date.now())")).code, 3);
});

test('an endless start() of items ends at the limit, with no request', async (t) => {
  const folder = project(t, { 'crawlers/site.ts': spiderSource('*start() { for (let n = 0; ; n++) yield { n }; }') });
  const { code, stderr } = await folder.run(['site', '--limit', '3', '-O', 'out.jsonl']);
  assert.equal(code, 0, stderr);
  assert.deepEqual(folder.jsonLines('out.jsonl'), [{ n: 0 }, { n: 1 }, { n: 2 }]);
});
