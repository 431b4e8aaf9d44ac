import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { installedProject } from '../support/authoring.ts';
import { expectExit } from '../support/catalogue.ts';
import { blocksOf } from '../support/doc-blocks.ts';
import { ROOT } from '../support/needs.ts';

const PAGES = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)].filter(
  (page) => page.endsWith('.md') && existsSync(join(ROOT, page)),
);

test('every TypeScript block type-checks as a module of a new project', async (t) => {
  const app = installedProject(t);
  const blocks = PAGES.flatMap((page) => blocksOf(page).map((block) => ({ ...block, page })));
  const modules = blocks.filter(({ language }) => language === 'ts' || language === 'typescript');
  for (const { page, line, file, code } of modules) {
    // A block that names its file is put there, so that the page's other blocks can import it.
    const isFirst = file !== undefined && !app.exists(`${page}/${file}`);
    app.write(`${page}/${isFirst ? file : `line-${line}.ts`}`, `${code}\nexport {};\n`);
  }
  assert.ok(modules.length > 10);
  const { code, stdout } = await app.typeCheck();
  assert.equal(code, 0, stdout);
});

test('the example of crawlpipe/testing passes', async (t) => {
  const example = blocksOf('docs/testing.md').find(({ code }) => code.includes('crawlpipe/testing'));
  const app = installedProject(t, { 'shop.mts': example.code });
  const result = await app.node('--import', import.meta.resolve('tsx'), 'shop.mts');
  expectExit({ ...result, stderr: result.stdout + result.stderr }, 0);
});

test('the settings reference is what the schemas give', () => {
  const words = ['--import', 'tsx', 'scripts/settings-page.ts', '--check'];
  const { status, stderr } = spawnSync(process.execPath, words, { cwd: ROOT, encoding: 'utf8' });
  assert.equal(status, 0, stderr);
});
