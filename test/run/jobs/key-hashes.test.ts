import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { KeyHashes, keyHashOf } from '../../../src/run/jobs/key-hashes.ts';

const hashes = fc.array(fc.nat(40).map((id) => keyHashOf({ id })));

test('a set of hashes answers as a Set does, also after it has been stored', () => {
  const property = fc.property(hashes, hashes, (first, second) => {
    const [one, other] = [first, second].map((list) => KeyHashes.fromBytes(new KeyHashes(list).toBytes()));
    const shared = new Set(first.filter((hash) => second.includes(hash)));
    for (const hash of second) assert.equal(one.has(hash), shared.has(hash));
    assert.equal(one.countAmong(other), shared.size);
    assert.equal(one.filter((hash) => other.has(hash)).size, shared.size);
    assert.deepEqual(one.union(other).toBytes(), new KeyHashes([...new Set([...first, ...second])]).toBytes());
    assert.equal(one.union(other).size, new Set([...first, ...second]).size);
  });
  fc.assert(property, { seed: 1 });
});
