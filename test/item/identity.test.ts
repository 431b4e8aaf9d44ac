import assert from 'node:assert/strict';
import { test } from 'node:test';
import { keyOf } from '../../src/item/identity.ts';

test('a key does not depend on the order of the fields inside its values', () => {
  const key = keyOf({ shop: 7, id: { size: 'S', parts: [{ b: 2, a: 1 }] } }, ['shop', 'id']);
  assert.equal(key, '[7,{"parts":[{"a":1,"b":2}],"size":"S"}]');
});

test('a key holds the content of a Set, a Map or a URL', () => {
  const item = { set: new Set([1]), map: new Map([['a', 1]]), url: new URL('https://shop.example/') };
  assert.equal(keyOf(item, ['set', 'map', 'url']), '[[1],{"a":1},"https://shop.example/"]');
});
