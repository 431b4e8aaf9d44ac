import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Spider } from 'crawlpipe';
import fc from 'fast-check';
import ConvertCurrency from '../../pipelines/convert-currency.ts';
import { roundAsNumpy } from '../../pipelines/currency/round.ts';
import { needs } from '../support/needs.ts';
import { scratchFolder } from '../support/project.ts';

const PYTHON = '/usr/bin/python3';
const needsNumpy = needs(spawnSync(PYTHON, ['-c', 'import numpy']).status === 0, 'Python with numpy');

function convert(t, content, dollars = 100) {
  const rates = join(scratchFolder(t), 'rates.csv');
  writeFileSync(rates, content);
  const stage = new ConvertCurrency();
  stage.openSpider(new Spider({ rates }));
  const item = stage.processItem({ MC_USD_Billion: dollars });
  return [item.MC_GBP_Billion, item.MC_EUR_Billion, item.MC_INR_Billion];
}

const CLEAN = 'Currency,Rate\nEUR,0.93\nGBP,0.8\nINR,82.95\n';
const GERMAN = CLEAN.replaceAll(',', ';').replaceAll('.', ',');

test('rounds a half to the even cent', () => {
  assert.deepEqual(
    [0.125, 2.675, 1.115, -0.125].map((value) => roundAsNumpy(value, 2)),
    [0.12, 2.68, 1.12, -0.12],
  );
});

test('rounds as numpy does', needsNumpy, () => {
  const halves = fc.integer({ min: -1e7, max: 1e7 }).map((thousandths) => thousandths / 1000);
  const values = fc.sample(fc.oneof(halves, fc.double({ min: 0.001, max: 1e15, noNaN: true })), {
    seed: 5,
    numRuns: 20_000,
  });
  const script = 'import json, sys, numpy; print(json.dumps(numpy.round(json.load(sys.stdin), 2).tolist()))';
  const expected = JSON.parse(execFileSync(PYTHON, ['-c', script], { input: JSON.stringify(values) }));
  assert.deepEqual(
    values.map((value) => roundAsNumpy(value, 2)),
    expected,
  );
});

for (const [trait, content] of Object.entries({
  'a byte order mark and CRLF': `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`,
  'UTF-16 and tabs': Buffer.from(`\ufeff${CLEAN.replaceAll(',', '\t')}`, 'utf16le'),
  'semicolons and decimal commas': `sep=;\n${GERMAN}`,
  'quoted decimal commas': 'Currency,Rate\nEUR,"0,93"\nGBP, "0.8"\nINR,"82,95"',
  'a title and stray lines': `Rates, as of 2023; "per dollar\n\n${CLEAN}ABC\nGBP\n,,\n`,
  'lower case and spaces': CLEAN.toLowerCase().replaceAll(',', ' , '),
  'no header': CLEAN.slice(CLEAN.indexOf('EUR')),
  'other columns': 'Note,Rate,Currency\n"a, b",0.93,EUR\n,0.8,GBP\n,82.95,INR\n,n/a,JPY\n',
  'a line twice': `${CLEAN}GBP,0.80\n`,
  'three decimals': GERMAN.replace('82,95', '82,950'),
})) {
  test(`reads a rates file with ${trait}`, (t) => assert.deepEqual(convert(t, content), [80, 93, 8295]));
}

test('names what is wrong with a rates file', (t) => {
  for (const [content, message] of [
    [CLEAN.replace('GBP,0.8\n', ''), /no rate for GBP\./],
    ['', /no rate for GBP, EUR, INR/],
    [CLEAN.replace('0.8', 'O.8'), /line 3: the rate for GBP must be a number above zero, got "O.8"/],
    [CLEAN.replace('0.8', '-0.8'), /above zero/],
    [CLEAN.replace('82.95', '82,95'), /line 4: the rate for INR is split by a comma/],
    [`${CLEAN}GBP,0.9`, /line 5: GBP has two rates, 0.8 and 0.9/],
    ['GBP;1\nEUR;1\nINR;1,234', /line 3.*could mean 1234 or 1.234/],
  ]) {
    assert.throws(() => convert(t, content), { name: 'UsageError', message });
  }
  assert.throws(() => new ConvertCurrency().openSpider(new Spider({ rates: 'none.csv' })), /rates file none.csv/);
});

test('an unknown market cap stays unknown, and text is refused', (t) => {
  assert.deepEqual(convert(t, CLEAN, null), [null, null, null]);
  assert.throws(() => convert(t, CLEAN, '5'), /must be a number/);
});
