import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { relative } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { localUrls } from '../../../src/fetch/files/local-urls.ts';
import { project } from '../../support/project.ts';

const FILES = {
  'in (1)/b.csv': '',
  'in (1)/a #1 100%.csv': '',
  'in (1)/[x].txt': '',
  'in (1)/.hidden.csv': '',
  'in (1)/deep/é.csv': '',
  'empty/.keep': '',
};

test('paths, file URLs, folders and globs give sorted file URLs', async (t) => {
  const { path } = project(t, FILES);
  const names = async (given) => (await localUrls(given)).map((url) => relative(path('in (1)'), fileURLToPath(url)));

  assert.deepEqual(await names(path('in (1)')), ['[x].txt', 'a #1 100%.csv', 'b.csv', 'deep/é.csv']);
  assert.deepEqual(await names(path('in (1)/*.csv')), ['a #1 100%.csv', 'b.csv']);
  assert.deepEqual(await names(path('in (1)/**/?.{csv,tsv}')), ['b.csv', 'deep/é.csv']);
  assert.deepEqual(await names(path('in (1)/[x].txt')), ['[x].txt']);
  assert.deepEqual(await names(`${path('in (1)')}\\deep\\*.csv`), ['deep/é.csv']);
  assert.deepEqual(await names(relative('.', path('in (1)/b.csv'))), ['b.csv']);
  assert.deepEqual(await names(pathToFileURL(path('in (1)/a #1 100%.csv')).href), ['a #1 100%.csv']);

  symlinkSync(path('in (1)/b.csv'), path('empty/link.csv'));
  assert.deepEqual(await names(path('empty')), ['../empty/link.csv']);

  const { HOME } = process.env;
  t.after(() => Object.assign(process.env, { HOME }));
  process.env.HOME = path();
  assert.deepEqual(await names('~/in (1)/b.*'), ['b.csv']);
});

test('what matches nothing is refused with its cause', async (t) => {
  const { path } = project(t, FILES);
  const refused = (given, message) => assert.rejects(localUrls(given), { name: 'UsageError', message });

  await refused(path('empty'), /has no files/);
  await refused(path('in (1)/*.json'), /No file matches .*\*\.json\)\.$/);
  await refused(path('in (1)/b.csv/below'), /No file matches/);
  await refused('shop.example/list?page=1', /write https:\/\/shop\.example\/list\?page=1/);
  await refused('localhost:8080', /write https:\/\/localhost:8080/);
  await refused('ftp://shop.example/a', /Expected an http, https or file URL/);
  await refused('file://data/a.csv', /Write file:\/\/\//);
  await refused('', /empty text/);
});

test('a link that leads nowhere is listed, so that it fails by name', async (t) => {
  const { path } = project(t, FILES);
  symlinkSync(path('gone.h5'), path('empty/broken.h5'));
  symlinkSync(path('empty/loop.h5'), path('empty/loop.h5'));
  const urls = ['broken.h5', 'loop.h5'].map((name) => pathToFileURL(path('empty', name)).href);
  assert.deepEqual(await localUrls(path('empty')), urls);
  assert.deepEqual(await localUrls(path('empty/b*.h5')), urls.slice(0, 1));
});
