import assert from 'node:assert/strict';
import { test } from 'node:test';
import { needs } from '../support/needs.ts';
import { scratchFolder } from '../support/project.ts';
import { assertSameItems } from './checks.ts';
import { assertFlatItems } from './flat-items.ts';
import { measure } from './measure.ts';
import { always } from './programs.ts';
import { rowsOf } from './report.ts';
import { flatItem } from './spiders/flat-item.mjs';
import { fasterThan, keepsPaceOf } from './targets.ts';
import { gnuTime } from './tools.ts';

test('the order of items is free, but a wrong, repeated or missing one fails', () => {
  const [first, second] = [{ id: 1 }, { id: 2 }];
  assertSameItems([second, first], [first, second]);
  assert.throws(() => assertSameItems([first, { id: '2' }], [first, second]), /wrong/);
  assert.throws(() => assertSameItems([first, first], [first, second]), /repeated/);
  assert.throws(() => assertSameItems([first], [first, second]), /missing/);
  assert.throws(() => assertSameItems([], []), /no items/);
});

test('a flat row may be text, but not wrong, repeated or missing', () => {
  const [first, second] = [flatItem(0, 7), flatItem(1, 7)];
  assertFlatItems([{ ...second, id: '1', in_stock: 1 }, first], 2, 7);
  assert.throws(() => assertFlatItems([first, { ...second, price: 0 }], 2, 7), /has price 0/);
  assert.throws(() => assertFlatItems([first, { ...second, in_stock: 0 }], 2, 7), /has in_stock 0/);
  assert.throws(() => assertFlatItems([first, first], 2, 7), /repeated/);
  assert.throws(() => assertFlatItems([second], 2, 7), /missing row: 0/);
});

test('speed is judged against the fastest peer, and only when all of them ran', () => {
  const figuresOf = (label) => ({ slow: { seconds: 12 }, fast: { seconds: 8 } })[label];
  const judge = (peers, factor) => fasterThan(peers, factor)({ seconds: 2 }, figuresOf);
  assert.deepEqual(judge(['slow', 'fast'], 5), { result: '4.00× fast', goal: '5×', isMet: false });
  assert.equal(judge(['slow', 'fast'], 4).isMet, true);
  assert.equal(judge(['slow', 'absent'], 5).isMet, undefined);
});

test('start-up can be taken out of a comparison of paces', () => {
  const figuresOf = (label) => ({ idle: { seconds: 1 }, short: { seconds: 2, perSecond: 50 } })[label];
  const long = { seconds: 21, perSecond: 1000 / 21 };
  assert.equal(keepsPaceOf('short', 0.9)(long, figuresOf).isMet, true);
  assert.equal(keepsPaceOf('short', 0.9, 'idle')(long, figuresOf).result, '50.0% without start-up');
});

test('a program that fails, is wrong or is missing gets no figures', needs(gnuTime.path, 'GNU time'), async (t) => {
  const saysYes = (script) => always(['sh', '-c', script], ({ stdout }) => assert.equal(stdout, 'yes\n'));
  const programs = [
    { label: 'right', setUp: saysYes('echo yes') },
    { label: 'wrong', setUp: saysYes('echo no') },
    { label: 'failing', setUp: saysYes('echo yes; exit 3') },
    { label: 'absent', needs: [{ name: 'Peer', source: 'its package', version: () => undefined }] },
  ];
  const results = await measure(programs, { folder: scratchFolder(t), after() {} }, { runs: 2 });
  const [right, wrong, failing, absent] = rowsOf('case', results);
  assert.match(right, /^\| case \| right \| 2 \| .* MB/);
  assert.match(wrong, /FAILED/);
  assert.match(failing, /FAILED/);
  assert.match(absent, /skipped: needs Peer \(its package\)/);
});
