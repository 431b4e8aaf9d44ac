import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { project, spiderSource } from '../support/project.ts';
import { rangedFile } from '../support/ranged-file.ts';
import { redirect, serve } from '../support/site.ts';

const hash = (algorithm, content) => createHash(algorithm).update(content).digest('hex');

/** A project whose spider passes the items that the page lists through the files stage. */
async function downloading(t, routes, itemsFor) {
  const site = await serve(t, { ...routes, '/': () => JSON.stringify(itemsFor(site.url)) });
  const body = 'customSettings = { ITEM_PIPELINES: { files: 100 } }; parse(response) { return response.json(); }';
  const folder = project(t, { 'crawlers/reports.ts': spiderSource(body) });
  return { site, folder, args: ['reports', '-a', `url=${site.url()}`, '-o', 'out.jsonl'] };
}

test('a spider starts from a glob, and reads a file only when it asks for the body', async (t) => {
  const body = `startUrls = ['pages/*.html'];
    *parse(response) { yield { path: response.path, title: response.css('h1::text').get() }; }`;
  const folder = project(t, {
    'crawlers/local.ts': `import { Spider } from 'crawlpipe'; export default class extends Spider { ${body} }`,
    'pages/a #1.html': '<h1>Één</h1>',
    'pages/b.txt': 'other',
  });
  const { code, stderr } = await folder.run(['local', '-O', 'out.jsonl', '-s', 'DOWNLOAD_MAXSIZE=5']);
  assert.equal(code, 0, stderr);
  assert.deepEqual(folder.jsonLines('out.jsonl'), [{ path: folder.path('pages/a #1.html'), title: 'Één' }]);
});

test('files are downloaded politely, resumed, checksummed, and skipped the next time', async (t) => {
  const big = rangedFile({ cuts: [100_000] });
  const routes = {
    '/robots.txt': 'User-agent: *\nDisallow: /private',
    '/big.pdf': big.route,
    '/moved': redirect('/small'),
    '/small': 'small',
    '/private.pdf': 'private',
  };
  const { site, folder, args } = await downloading(t, routes, (url) => [
    { file_urls: [url('/big.pdf'), url('/gone'), url('/private.pdf'), { url: url('/moved'), name: 'a/b.txt' }] },
    { file_urls: [url('/big.pdf'), { url: url('/small'), name: '../../escaped' }] },
    { other: 1 },
  ]);
  const path = `full/${hash('sha1', site.url('/big.pdf'))}.pdf`;
  const expected = (status) => [
    { url: site.url('/big.pdf'), path, checksum: hash('md5', big.content), status },
    { url: site.url('/moved'), path: 'a/b.txt', checksum: hash('md5', 'small'), status },
  ];

  const { code, stderr } = await folder.run([...args, '-s', 'DOWNLOAD_MAXSIZE=5000']);
  assert.equal(code, 3, stderr);
  const [first, second, third] = folder.jsonLines('out.jsonl');
  assert.deepEqual(first.files, expected('downloaded'), stderr);
  assert.deepEqual(
    second.files.map((file) => file.path),
    [path],
  );
  assert.deepEqual(third, { other: 1 });
  assert.deepEqual(readFileSync(folder.path('storage/files', path)), big.content);
  assert.match(stderr, /Could not download .*\/gone: the server answered 404/);
  assert.match(stderr, /expected a path inside the store/);
  assert.equal(folder.exists('escaped'), false);
  assert.equal(site.hits('/private.pdf'), 0);
  assert.match(site.requests.findLast((request) => request.path === '/big.pdf').headers.range, /^bytes=[1-9]\d*-$/);

  await folder.run(args);
  assert.deepEqual(folder.jsonLines('out.jsonl').at(-3).files, expected('uptodate'));
  assert.deepEqual([site.hits('/big.pdf'), site.hits('/moved')], [2, 1]);

  await folder.run([...args, '-s', 'FILES_EXPIRES=0']);
  assert.deepEqual(folder.jsonLines('out.jsonl').at(-3).files, expected('downloaded'));
});

test('a download that is killed leaves no file, and goes on in the next run', async (t) => {
  const big = rangedFile({ cuts: [100_000], stalls: true });
  const { site, folder, args } = await downloading(t, { '/big': big.route }, (url) => [
    { file_urls: [{ url: url('/big'), name: 'big.bin' }] },
  ]);
  const store = folder.path('storage/files');
  const sizes = () => readdirSync(store, { recursive: true }).map((name) => statSync(`${store}/${name}`).size);

  const { child, done } = folder.start(args);
  while (child.exitCode === null && !(folder.exists('storage/files') && sizes().includes(100_000)))
    await setTimeout(20);
  child.kill('SIGKILL');
  await done;
  assert.match(readdirSync(store).join(), /^\.partial-\w+$/);

  const { code, stderr } = await folder.run(args);
  assert.equal(code, 0, stderr);
  assert.equal(site.requests.at(-1).headers.range, 'bytes=100000-');
  assert.deepEqual(readFileSync(`${store}/big.bin`), big.content);
  assert.equal(folder.jsonLines('out.jsonl').length, 1);
});

test('a local or relative URL in file_urls rejects its item', async (t) => {
  const items = () => [{ file_urls: [import.meta.url] }, { file_urls: '/report.pdf' }];
  const { folder, args } = await downloading(t, {}, items);
  const { code, stderr } = await folder.run(args);
  assert.equal(code, 3, stderr);
  assert.match(stderr, /file_urls takes absolute http or https URLs/);
  assert.equal(folder.exists('storage/files'), false);
});
