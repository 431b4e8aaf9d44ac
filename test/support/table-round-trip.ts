import assert from 'node:assert/strict';
import fc from 'fast-check';
import { toJson } from '../../src/item/json.ts';

/** Writes seeded arbitrary items in two batches, forwards or backwards, and finds every value again. */
export async function roundTrip({ start, items }) {
  const text = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constantFrom('a\0b', '\ud800', '\\N', '\t\r\n\\', ' '));
  const value = fc.oneof(
    text,
    fc.boolean(),
    fc.maxSafeInteger(),
    fc.double().filter((number) => !Object.is(number, -0)),
    fc.bigInt({ min: -(2n ** 65n), max: 2n ** 65n }),
    fc.date({ min: new Date('1800-01-01'), max: new Date('9000-01-01'), noInvalidDate: true }),
    fc.uint8Array({ minLength: 1 }),
    fc.array(fc.integer(), { minLength: 1 }),
    fc.record({ name: fc.string({ minLength: 1 }), count: fc.integer() }, { noNullPrototype: true }),
  );
  const item = fc.dictionary(fc.constantFrom('a', 'b', 'c'), value, { noNullPrototype: true });
  let round = 0;

  const property = fc.asyncProperty(fc.array(item, { minLength: 40, maxLength: 60 }), async (generated) => {
    const table = `round${++round}`;
    const rows = generated.map((fields, id) => ({ id, ...fields }));
    const ordered = round % 2 ? rows : rows.toReversed();
    const job = await start({ table });
    for (const part of [ordered.slice(0, 2), ordered.slice(2)]) assert.deepEqual((await job.write(part)).refused, []);

    const stored = await items(table);
    assert.equal(stored.length, rows.length);
    for (const [index, row] of rows.entries()) assertStoredWhole(row, stored[index]);
  });
  await fc.assert(property, { seed: 20240901, numRuns: 4, endOnFailure: true });
}

function assertStoredWhole(row, stored) {
  assert.equal(Object.keys(stored).length, Object.keys(row).length, toJson(stored));
  for (const [column, cell] of Object.entries(stored)) {
    const value = row[column.split('__')[0]];
    if (column.endsWith('__literal')) assert.equal(cell, typeof value === 'number' ? String(value) : toJson(value));
    else if (value instanceof Date) assert.equal(cell, value.toISOString().replace('Z', '000Z'));
    else if (typeof value === 'bigint') assert.equal(BigInt(cell), value);
    else assert.deepEqual(cell, value);
  }
}
