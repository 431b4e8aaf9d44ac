import assert from 'node:assert/strict';
import { test } from 'node:test';
import { examplesIn, itemIn } from '../../src/cli/scaffold/examples.ts';
import { installedProject } from '../support/authoring.ts';
import { project } from '../support/project.ts';
import { redirect, serve } from '../support/site.ts';

const card = (id) =>
  `<li class="card"><a href="/p/${id}">Tea number ${id}</a><span class="price">$${id}.50</span></li>`;
const listing = (ids, rest = '') => `<h1>Teas</h1><ul>${ids.map(card).join('')}</ul>${rest}`;
const SHOP = {
  '/': listing([1, 2, 3], '<a class="next" href="/2">Next</a>'),
  '/2': listing([4, 5], '<a href="/">Previous</a>'),
  ...Object.fromEntries(
    [1, 2, 3, 4, 5].map((id) => [`/p/${id}`, `<h1>Tea number ${id}</h1><p><b>Origin:</b> Land ${id}</p>`]),
  ),
};

test('one example of a listing gives a typed spider for all its pages, which crawl check guards', async (t) => {
  const site = await serve(t, SHOP);
  const app = installedProject(t);
  const values = ['name=Tea number 2', 'price=2.50', `url=${site.url('/p/2')}`];
  const written = await app.run(['genspider', 'shop', site.url(), ...values.flatMap((value) => ['--example', value])]);
  assert.equal(written.code, 0, written.stderr);
  assert.ok(written.stdout.includes('"Tea number 1"'));
  assert.equal(site.pages().length, 1);

  await app.run(['shop', '-O', 'items.jsonl']);
  assert.deepEqual(
    app.jsonLines('items.jsonl'),
    [1, 2, 3, 4, 5].map((id) => ({ name: `Tea number ${id}`, price: id + 0.5, url: site.url(`/p/${id}`) })),
  );
  assert.equal((await app.run(['check'])).code, 0);
  assert.deepEqual(await app.typeCheck(), { code: 0, stdout: '', stderr: '' });
});

test('with a file of examples, the URL may be the listing that leads to their pages', async (t) => {
  const site = await serve(t, SHOP);
  const lines = [1, 2].map((id) => ({ url: `/p/${id}`, item: { name: `Tea number ${id}`, origin: `Land ${id}` } }));
  const app = project(t, { 'examples.jsonl': lines.map((line) => JSON.stringify(line)).join('\n') });
  const written = await app.run(['genspider', 'shop', site.url(), '--examples', 'examples.jsonl']);
  assert.equal(written.code, 0, written.stderr);
  await app.run(['shop', '-O', 'items.jsonl']);
  const origins = app.jsonLines('items.jsonl').map(({ origin }) => origin);
  assert.deepEqual(origins.sort(), ['Land 1', 'Land 2', 'Land 3', 'Land 4', 'Land 5']);
});

test('a redirect to another origin is not followed, and nothing is written', async (t) => {
  const other = await serve(t, SHOP);
  const site = await serve(t, { '/': redirect(other.url()) });
  const app = project(t);
  const { code, stderr } = await app.run(['genspider', 'shop', site.url(), '-e', 'name=Tea number 1']);
  assert.deepEqual([code, other.requests.length, app.exists('crawlers')], [3, 0, false]);
  assert.ok(stderr.includes(other.origin), stderr);
});

test('the values of --example are numbers only where they are plainly so', () => {
  const item = itemIn(['price=4.50', 'zip=01234', 'year="2008"', 'tags=a', 'tags=b', 'note=a=b', 'quote="So" be it']);
  assert.deepEqual(item, {
    price: 4.5,
    zip: '01234',
    year: '2008',
    tags: ['a', 'b'],
    note: 'a=b',
    quote: '"So" be it',
  });
  assert.throws(() => itemIn(['price']), /name=value/);
});

test('an examples file may be lines or a list, and a bad line is named', async (t) => {
  const line = '{ "url": "shop.example/1", "item": { "n": 1 } }';
  const app = project(t, {
    lines: `\ufeff${line}\r\n\r\n${line}\r\n`,
    list: `[\n${line},\n${line}]`,
    bad: `${line}\n{"url":`,
  });
  const expected = Array(2).fill({ url: 'https://shop.example/1', item: { n: 1 } });
  assert.deepEqual(await examplesIn(app.path('lines')), expected);
  assert.deepEqual(await examplesIn(app.path('list')), expected);
  await assert.rejects(examplesIn(app.path('bad')), /line 2/);
});
