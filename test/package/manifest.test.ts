import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { expectExit } from '../support/catalogue.ts';
import { ROOT } from '../support/needs.ts';
import { project } from '../support/project.ts';

const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

const LOADS =
  /(?:\bfrom |\bimport\(|\b(?:require|lazyLibrary)\(|import\.meta\.url\)\()['"]((?:@[\w-]+\/)?\w[\w.-]*)['"/]/g;

function* packagesLoadedIn(folder) {
  for (const name of readdirSync(join(ROOT, folder), { recursive: true }).filter((file) =>
    /(?<!\.d)\.[jt]s$/.test(file),
  )) {
    const code = readFileSync(join(ROOT, folder, name), 'utf8').replace(/^\s*(\/\/|\/?\*).*/gm, '');
    for (const [, loaded] of code.matchAll(LOADS)) yield loaded;
  }
}

test('every package that shipped code loads is a dependency or an optional peer', () => {
  const loaded = new Set(['dist', 'crawlers', 'pipelines'].flatMap((folder) => [...packagesLoadedIn(folder)]));
  const declared = { ...manifest.dependencies, ...manifest.peerDependenciesMeta, crawlpipe: true };
  assert.ok(['pg', 'ajv', 'parse5'].every((name) => loaded.has(name)));
  assert.deepEqual(
    [...loaded].filter((name) => !(name in declared)),
    [],
  );
});

test('a native part of SQLite that cannot load is named, with the fix', async (t) => {
  const app = project(t, {
    'old-build.cjs': "process.dlopen = () => { throw new Error('compiled against NODE_MODULE_VERSION 1'); };",
  });
  const log = expectExit(await app.run(['banks', '--offline'], { nodeOptions: ['-r', './old-build.cjs'] }), 2);
  assert.match(log, /built for another version of Node.*npm rebuild better-sqlite3/s);
});
