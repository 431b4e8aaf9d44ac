import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tai93ToUtc } from '../../src/hdf5/tai93.ts';

const secondsTo = (day) => (Date.parse(day) - Date.parse('1993-01-01')) / 1000;

test('leap seconds are taken out, and microseconds are kept', () => {
  assert.equal(tai93ToUtc(0), '1993-01-01T00:00:00.000000Z');
  assert.equal(tai93ToUtc(secondsTo('2012-06-05') + 7.25), '2012-06-05T00:00:00.250000Z');
  assert.equal(tai93ToUtc(1000145835.5231609), '2024-09-10T18:17:05.523161Z');
  assert.equal(tai93ToUtc(59.9999999), '1993-01-01T00:01:00.000000Z');
});

test('time never runs backwards around a leap second', () => {
  const leap = secondsTo('2017-01-01') + 9;
  assert.deepEqual(
    [-0.5, 0, 0.5, 1].map((offset) => tai93ToUtc(leap + offset)),
    [
      '2016-12-31T23:59:59.500000Z',
      '2016-12-31T23:59:59.999999Z',
      '2016-12-31T23:59:59.999999Z',
      '2017-01-01T00:00:00.000000Z',
    ],
  );
});
