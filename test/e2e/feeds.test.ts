import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { FEED_FILES, readFeed } from '../support/feeds.ts';
import { CRAWL, project, spiderSource } from '../support/project.ts';
import { serve } from '../support/site.ts';
import { assertThreeRejected, THREE_INVALID, VALIDATING_SPIDER } from '../support/validation.ts';

const COUNTER = spiderSource(`*parse() {
  const count = Number(this.args.count ?? 2);
  for (let id = 1; id <= count; id++) yield id < count ? { id } : { id, late: 'x' };
  if (this.args.fail) throw new Error('broken');
}`);

function counter(t) {
  return project(t, { 'crawlers/counter.ts': COUNTER, 'page.html': '<p>page</p>' });
}

const crawl = (...options) => ['counter', '-a', 'url=page.html', ...options];
const everyFeed = (flag) => FEED_FILES.flatMap((name) => [flag, `out/${name}`]);
const idsIn = async (path) => (await readFeed(path)).map((item) => Number(item.id));

async function succeed(app, args) {
  const result = await app.run(args);
  assert.equal(result.code, 0, result.stderr);
  return result;
}

test('-o appends, -O replaces, and a failed run replaces nothing, in every format', async (t) => {
  const app = counter(t);
  async function assertIds(expected) {
    for (const name of FEED_FILES) assert.deepEqual(await idsIn(app.path('out', name)), expected, name);
  }
  await succeed(app, crawl(...everyFeed('-o')));
  await succeed(app, crawl(...everyFeed('-o')));
  await assertIds([1, 2, 1, 2]);
  assert.equal((await app.run(crawl('-a', 'fail=1', ...everyFeed('-O')))).code, 3);
  await assertIds([1, 2, 1, 2]);
  await succeed(app, crawl('-a', 'count=3', ...everyFeed('-O')));
  await assertIds([1, 2, 3]);
  assert.deepEqual(readdirSync(app.path('out')), FEED_FILES.toSorted());
});

test('a field that comes after several batches gets its CSV column', async (t) => {
  const app = counter(t);
  await succeed(app, crawl('-a', 'count=25000', '-o', 'items.csv'));
  const items = await readFeed(app.path('items.csv'));
  assert.deepEqual([items.length, items[0], items.at(-1)], [25_000, { id: '1', late: '' }, { id: '25000', late: 'x' }]);
});

test('standard output holds the items and nothing else', async (t) => {
  const app = counter(t);
  assert.equal((await succeed(app, crawl('-o', '-'))).stdout, '{"id":1}\n{"id":2,"late":"x"}\n');
  const chosen = await succeed(app, crawl('-o', '-:csv', '-s', 'FEED_EXPORT_FIELDS=late,id'));
  assert.equal(chosen.stdout, 'late,id\n,1\nx,2\n');
});

test('a reader that closes the pipe ends the output quietly', async (t) => {
  const { child, done } = counter(t).start(crawl('-a', 'count=50000', '-o', '-'));
  await once(child.stdout, 'data');
  child.stdout.destroy();
  const { code, stderr } = await done;
  assert.equal(code, 0, stderr);
  assert.doesNotMatch(stderr, /EPIPE/);
});

test('an unknown format stops the command before the first request', async (t) => {
  const site = await serve(t, { '/': 'page' });
  const { code, stderr } = await counter(t).run(['counter', '-a', `url=${site.url()}`, '-o', 'items.xlsx']);
  assert.deepEqual([code, site.requests.length], [2, 0]);
  assert.match(stderr, /unknown format "xlsx"/);
});

test('a file that cannot grow stays valid, and the same command delivers the rest', async (t) => {
  const app = counter(t);
  const limitKiB = 4096;
  const old = `[\n{"id":0,"text":"${'x'.repeat(limitKiB * 1024 - 100)}"}\n]\n`;
  app.write('items.json', old);
  const args = crawl('-a', 'count=100', '-o', 'items.json');
  const limited = spawnSync('bash', ['-c', `ulimit -f ${limitKiB}; exec "$@"`, '-', process.execPath, CRAWL, ...args], {
    cwd: app.dir,
    encoding: 'utf8',
  });
  assert.equal(limited.status, 4, limited.stderr);
  assert.match(limited.stderr, /Cannot write to items.json: EFBIG/);
  assert.ok(app.read('items.json') === old);

  await succeed(app, args);
  assert.deepEqual(await idsIn(app.path('items.json')), [...Array(101).keys()]);
});

test('items that fail validation reach no feed', async (t) => {
  const app = project(t, { 'crawlers/shop.ts': VALIDATING_SPIDER, 'items.json': JSON.stringify(THREE_INVALID) });
  await succeed(app, ['shop', '-a', 'url=items.json', ...everyFeed('-o')]);
  for (const name of FEED_FILES) assertThreeRejected(app, await readFeed(app.path('out', name)));
});

test('two names for one file are refused', async (t) => {
  const app = counter(t);
  const { code, stderr } = await app.run(crawl('-o', '%(name)s.jsonl', '-o', './counter.jsonl'));
  assert.equal(code, 2, stderr);
  assert.match(stderr, /Two feeds write to one place: counter.jsonl and .\/counter.jsonl/);
  assert.ok(!app.exists('counter.jsonl'));
});

test('the summary names the file that %(time)s stood for', async (t) => {
  const app = counter(t);
  const { stderr } = await succeed(app, crawl('-o', 'out/%(time)s.csv', '-O', 'out/%(time)s.json'));
  for (const name of readdirSync(app.path('out'))) assert.ok(stderr.includes(`out/${name}: 2 rows delivered`), stderr);
});

test('a chosen field that no item has is named, and a late one is not', async (t) => {
  const { stderr } = await succeed(counter(t), crawl('-o', 'out.csv', '-s', 'FEED_EXPORT_FIELDS=ID,late'));
  assert.match(stderr, /out.csv names the field ID, which no item had. Did you mean id\?/);
  assert.doesNotMatch(stderr, /field late/);
});
