import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { parseNumber } from '../../src/select/parse-number.ts';
import { Response } from '../../src/spider/response.ts';
import { needsShared, shared } from '../support/needs.ts';

const page = (body) => new Response({ url: 'https://site.example/', body });
const table = (rows, options?) => page(`<table>${rows}</table>`).table(options);
const real = (name) => page(readFileSync(shared('data', name)));
const csv = (name) => parse(readFileSync(shared('data', name)));

describe('real tables', needsShared(), () => {
  for (const name of ['rowspan', 'mountains', 'linebreaks']) {
    test(name, () => {
      const [header, ...rows] = parse(readFileSync(shared(`data/tables/${name}.expected.csv`)), {
        relax_column_count: true,
      });
      const found = real(`tables/${name}.html`).table();
      assert.deepEqual(Object.keys(found[0]), header);
      assert.deepEqual(found.map(Object.values), rows);
    });
  }

  test('colspan: the repeated name is numbered, and the hidden sort key is left out', () => {
    const [, ...rows] = csv('tables/colspan.expected.csv');
    assert.deepEqual(
      real('tables/colspan.html').table(),
      rows.map(([name, share]) => ({ Affiliation: name, '% of U.S. population': share, '% of U.S. population.1': '' })),
    );
  });

  test('imgcells: an image has no text', () => {
    const [, ...rows] = csv('tables/imgcells.expected.csv');
    assert.deepEqual(
      real('tables/imgcells.html').table().map(Object.values),
      rows.map((row) => row.with(2, '')),
    );
  });

  test('gdp: a header of two rows with footnotes', () => {
    const rows = real('tables/gdp.html').table({ css: 'table.wikitable' });
    assert.deepEqual(Object.keys(rows[0]).slice(0, 5), [
      'Country/Territory',
      'UN region',
      'IMF Estimate',
      'IMF Year',
      'World Bank Estimate',
    ]);
    const found = rows.slice(1).filter((row) => parseNumber(row['IMF Estimate']) !== null);
    const [, ...expected] = csv('tables/gdp.expected.csv');
    assert.deepEqual(
      found.map((row) => row['Country/Territory']),
      expected.map((row) => row[1]),
    );
    found.forEach((row, index) => {
      assert.ok(Math.abs(parseNumber(row['IMF Estimate']) / 1000 - expected[index][2]) < 0.00501);
      assert.match(row['IMF Year'], /^\d{4}$/);
    });
  });

  test('banks', () => {
    const rows = real('banks/page.html').table({ after: '#By_market_capitalization' });
    const [, ...expected] = csv('banks/expected.csv');
    assert.deepEqual(
      rows.map((row) => [row['Bank name'], parseNumber(row['Market cap (US$ billion)'])]),
      expected.map((row) => [row.at(-5), Number(row.at(-4))]),
    );
  });

  test('the shapes that pandas finds in its own test pages', () => {
    const spam = real('tables/spam.html').table();
    assert.equal(spam.length, 37);
    assert.deepEqual(Object.entries(spam[1]).slice(0, 3), [
      ['Nutrient', 'Water'],
      ['Unit', 'g'],
      ['Value per 100.0g', '51.70'],
    ]);
    const sales = real('tables/computer_sales_page.html').table();
    assert.deepEqual([sales.length, Object.keys(sales[0]).length], [43, 14]);
  });
});

test('after finds the table of its own section, wherever the id is', () => {
  const rows = (value) => `<table><tr><th>v<tr><td>${value}</table>`;
  const response =
    page(`${rows(0)}<h2 id=a>A</h2><h3>Sub</h3>${rows(1)}<h2><span id=b>B</span></h2><div>${rows(2)}</div>
    <h2 id=c>C</h2><p>Gone.<h2 id=d>D</h2>${rows(3)}<h2 id=e>E</h2>`);
  assert.deepEqual(response.table({ after: '#a' }), [{ v: '1' }]);
  assert.deepEqual(response.table({ after: '#b' }), [{ v: '2' }]);
  assert.deepEqual(response.table({ css: 'div' }), [{ v: '2' }]);
  assert.throws(() => response.table({ after: '#c' }), /no table between #c and the next heading, "D"/);
  assert.throws(() => response.table({ after: '#e' }), /no table comes after #e/);
  assert.throws(() => response.table({ after: '#z' }), /nothing matches #z/);
  assert.throws(() => response.table({ css: '.z' }), /no table matches \.z\. Tables on the page: 4/);
  assert.throws(() => response.table({ afer: '#a' }), /Did you mean after/);
});

test('headers', () => {
  assert.deepEqual(table('<tr><td>1<td>2'), [{ 0: '1', 1: '2' }]);
  assert.deepEqual(table('<tr><td>a<tr><td>1', { headerRows: 1 }), [{ a: '1' }]);
  assert.deepEqual(table('<tr><td><th>a<th>a<th>a.1<tr><th>r<td>1<td>2<td>3'), [
    { 'Unnamed: 0': 'r', a: '1', 'a.2': '2', 'a.1': '3' },
  ]);
  assert.deepEqual(table('<tr><th colspan=2>Title<tr><th>a<th>b<tr><th colspan=2>Group<tr><td>1<td>2<tr><th>a<th>b'), [
    { a: 'Group', b: 'Group' },
    { a: '1', b: '2' },
  ]);
  assert.deepEqual(table('<tr><th>a<th>b<tr><th>blank<td><tr><th>x<td>1'), [
    { a: 'blank', b: '' },
    { a: 'x', b: '1' },
  ]);
  assert.deepEqual(table('<tr><td>a<td>b<tr><td>1<td>2<tr><td>a<td>b', { headerRows: 1 }), [{ a: '1', b: '2' }]);
  assert.deepEqual(table('<tfoot><tr><td>sum<thead><tr><td>a<tbody><tr><td>1'), [{ a: '1' }, { a: 'sum' }]);
  assert.deepEqual(Object.keys(table('<tr><th>__proto__<tr><td>1')[0]), ['__proto__']);
});

test('the text of a cell', () => {
  const text = (cell) => table(`<tr><th>v<tr><td>${cell}`).map((row) => row.v);
  assert.deepEqual(text('a<br>b&nbsp;c<style>p{}</style>'), ['a b c']);
  assert.deepEqual(text('<span class=sortkey>007</span><i hidden>x</i>7<sup>[a]</sup><a href=#n><sup>2</sup></a>'), [
    '7',
  ]);
  assert.deepEqual(text('5 km<sup>2</sup>, 10<sup>6</sup>'), ['5 km2, 10^6']);
  assert.deepEqual(text('1<sup>1</sup>⁄<sub>2</sub>'), ['1 1⁄2']);
  assert.deepEqual(text('x<table><tr><td>y<td>z<tr><td>w</table>'), ['x y z w']);
});

test('spans are bounded', () => {
  assert.deepEqual(table('<tr><td rowspan=99999999>a<td colspan=x>b<tr><td style="display: none">h<td>c'), [
    { 0: 'a', 1: 'b' },
    { 0: 'a', 1: 'c' },
  ]);
  assert.equal(Object.keys(table('<tr><td colspan=99999999>a')[0]).length, 1000);
  assert.throws(() => table('<tr><td colspan=1000 rowspan=0>a'.repeat(2000)), /size limit/);
});

test('parseNumber reads what pages write', () => {
  const cases = [
    ['1,234.50', 1234.5],
    [' −$1,234 ', -1234],
    ['US$ -5', -5],
    ['Rs.500', 500],
    ['Fr.12', 12],
    ['Rp.500', 500],
    ['$.50', 0.5],
    ['(1,200)', -1200],
    ['$(3.5)', -3.5],
    ['12,34,567', 1234567],
    ['1\u202f234 EUR', 1234],
    ['.5', 0.5],
    ['13%', 13],
    ['1.5e3', 1500],
    ['１２３円', 123],
    ['1.234,5 €', 1234.5, 'de'],
    ['1.234', 1234, { locale: 'de_DE' }],
    ["CHF 1'234.50", 1234.5, 'de-CH'],
    ['—', null],
    ['N/A', null],
    [null, null],
  ];
  for (const [text, value, locale] of cases) assert.equal(parseNumber(text, locale), value, text);
});

test('parseNumber refuses what it could misread', () => {
  const texts = `1,23|0,123|1.234,56|1,2345|1234,567|1.2.3|1 2|5-10|1.2M|5 M$|3 million|10²|10^6|1/2|--5|(-5)|<5|0x10|$|e5|12[1]
    |9007199254740993|1e999|2023-01-05|1,234 567|5 (6)`;
  for (const text of texts.split('|')) assert.throws(() => parseNumber(text), /cannot read/, text);
  assert.throws(() => parseNumber('1.5', 'de'), /locale "de"/);
  assert.throws(() => parseNumber('1', 'german'), /does not know the locale/);
});

test('parseNumber reads back what Intl writes', () => {
  const locales = fc.constantFrom('en', 'de', 'fr', 'de-CH', 'en-IN', 'sv', 'pt-BR', 'es', 'ja', 'ar-EG');
  const style = fc.constantFrom({}, { style: 'currency', currency: 'EUR' });
  fc.assert(
    fc.property(fc.integer(), locales, style, (cents, locale, options) => {
      assert.equal(parseNumber(new Intl.NumberFormat(locale, options).format(cents / 100), locale), cents / 100);
    }),
    { seed: 1, numRuns: 500 },
  );
});
