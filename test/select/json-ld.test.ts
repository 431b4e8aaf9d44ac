import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readJsonLd } from '../../src/select/json-ld.ts';
import { Selection } from '../../src/select/selection.ts';

const pageOf = (...blocks) =>
  Selection.from(blocks.map((block) => `<script type="application/ld+json">${block}</script>`).join(''));

test('a broken block is an error only when it holds the type that no other block has', () => {
  const broken = '{"@type": "Product", "name": "5" nail"}';
  assert.throws(() => readJsonLd(pageOf(broken), 'Product'), /Product is not JSON/);
  assert.deepEqual(readJsonLd(pageOf(broken), 'Offer'), []);
  assert.equal(readJsonLd(pageOf(broken, '{"@type": "https://schema.org/Product"}'), 'Product').length, 1);
});
