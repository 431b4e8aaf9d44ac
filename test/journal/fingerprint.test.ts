import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { fingerprintOf } from '../../src/journal/fingerprint.ts';

const of = (path, rest = {}) => fingerprintOf({ url: new URL(path, 'http://a.example').href, ...rest });

test('requests that may fetch different things differ', () => {
  const distinct = ['/x', '/x/', '/X', '?q=%E9', '?q=%E8', '?a=1&a=2', '?a=2&a=1', '?a', '?a='].map((path) => of(path));
  distinct.push(
    of('/x', { method: 'POST' }),
    of('/x', { method: 'POST', body: '1' }),
    of('/x', { method: 'PUT', body: '1' }),
  );
  distinct.push(of('/x', { browser: {} }), of('/x#/route', { browser: {} }));
  assert.equal(new Set(distinct).size, distinct.length);
});

test('the order of names and the fragment do not matter', () => {
  const pairs = fc.uniqueArray(fc.tuple(fc.string(), fc.string()), { selector: ([name]) => name });
  const property = fc.property(pairs, fc.string(), (query, fragment) => {
    assert.equal(of(`?${new URLSearchParams(query)}`), of(`?${new URLSearchParams(query.toReversed())}#${fragment}`));
  });
  fc.assert(property, { seed: 1 });
});
