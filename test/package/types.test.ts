import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Ajv } from 'ajv';
import { DEFAULT_SETTINGS, SETTING_SCHEMAS } from '../../src/settings/schema.ts';
import { installedProject } from '../support/authoring.ts';
import { ROOT } from '../support/needs.ts';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');

test("the types accept and refuse what they should, in a user's project", async (t) => {
  const app = installedProject(t, { 'usage.ts': read('test/package/usage.ts') });
  const { code, stdout } = await app.typeCheck('--listFiles', '--skipLibCheck', 'false');
  assert.equal(code, 0, stdout.replace(/^\/.*\n/gm, ''));

  const { packages } = JSON.parse(read('package-lock.json'));
  const { peerDependenciesMeta } = JSON.parse(read('package.json'));
  const used = new Set(stdout.match(/node_modules\/(@[^/]+\/)?[^/]+/g));
  const isAbsent = (path) =>
    packages[path]?.dev || packages[path]?.devOptional || path.slice(13) in peerDependenciesMeta;
  assert.ok(used.has('node_modules/json-schema-to-ts'));
  assert.deepEqual(
    [...used].filter((path) => isAbsent(path) && !path.includes('typescript')),
    [],
  );
});

test("each setting's description is in the declarations", () => {
  const comments = [...read('dist/settings/schema.d.ts').matchAll(/^ +\/\*\* (.*)\n +(?:readonly )?(\w+):/gm)];
  const described = Object.fromEntries(comments.map(([, comment, name]) => [name, comment]));
  for (const [name, { description }] of Object.entries(SETTING_SCHEMAS)) {
    assert.ok(described[name]?.startsWith(description), name);
  }
});

test('the JSON Schema takes valid settings and names of the user, and refuses wrong values', () => {
  const validate = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(read('dist/settings.schema.json')));
  assert.ok(validate(JSON.parse(JSON.stringify(DEFAULT_SETTINGS))));
  assert.ok(validate({ $schema: 'x', MINE: 1, ITEM_KEY: 'sku', WRITE_MODE: null }));
  for (const wrong of [{ WRITE_MODE: 'merge' }, { DOWNLOAD_DELAY: -1 }]) assert.equal(validate(wrong), false);
});
