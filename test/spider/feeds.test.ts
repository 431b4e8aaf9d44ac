import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { readCsv } from '../../src/select/csv.ts';
import { readXmlRecords } from '../../src/select/parse/xml-records.ts';
import { Selection } from '../../src/select/selection.ts';
import { gunzipped } from '../../src/spider/chunks.ts';
import { Response } from '../../src/spider/response.ts';
import { LARGE, onDisk, url } from '../support/large-bodies.ts';

const inPieces = (text, size) => text.match(new RegExp(`.{1,${size}}`, 'gs')) ?? [];
const soupOf = (tokens) =>
  fc.array(fc.constantFrom(...tokens), { maxLength: 30, size: 'max' }).map((all) => all.join(''));

test('XML records are those of the whole document, wherever its pieces end', () => {
  const prolog = '<?xml version="1.0"?><!DOCTYPE r [<!ENTITY e "<i>no</i>">]>';
  const soup = soupOf([
    ...['<i>', '<i a=">">', '</i>', '</i >', '<i/>', '<b>', '</b>', '<ii>', '</z>', 'é', '&amp;', ' < ', '\r\n'],
    ...['<![CDATA[</i>]]>', '<!-- <i> -->', '<?p <i> ?>'],
  ]);
  const property = fc.property(soup, fc.integer({ min: 1, max: 40 }), (content, size) => {
    const xml = `${prolog}<r>${content}</r>`;
    const records = [...readXmlRecords(inPieces(xml, size), (name) => name === 'i')];
    assert.deepEqual(
      new Selection(records).getall(),
      Selection.from(xml, 'xml').xpath('//i[not(ancestor::i)]').getall(),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test('CSV rows do not depend on where its pieces end', () => {
  const outcome = (pieces, skipLines) => {
    try {
      return [...readCsv(() => pieces, { skipLines })];
    } catch {
      return 'refused';
    }
  };
  const csv = fc.tuple(fc.constantFrom('', 'sep=;\r\n', '\ufeff'), soupOf(['a;b\r\n', 'é;"x\n""y"\n', '1;2;\r', '\n']));
  const property = fc.property(csv, fc.integer({ min: 1, max: 9 }), fc.nat(2), ([start, lines], size, skipLines) => {
    assert.deepEqual(outcome(inPieces(start + lines, size), skipLines), outcome([start + lines], skipLines));
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test('a record has its namespaces and encoding, gzipped or not', (t) => {
  const xml = Buffer.from(
    '<?xml version="1.0" encoding="latin1"?><f xmlns:g="urn:g" n="7"><g:e><g:p>é</g:p></g:e><e/><g:e><g:p>2</g:p></g:e></f>',
    'latin1',
  );
  for (const response of [new Response({ url, body: xml }), onDisk(t, gzipSync(xml), 'application/gzip')()]) {
    const read = (record) => [
      record.xpath('//x:p', { namespaces: { x: 'urn:g' } }).text(),
      record.xpath('../@n').get(),
    ];
    assert.deepEqual(Array.from(response.xmlRecords('g:e'), read), [
      ['é', '7'],
      ['2', '7'],
    ]);
  }
});

test('a feed that is cut short or damaged is an error', () => {
  const records = (body) => [...new Response({ url, body }).xmlRecords('i')];
  const zipped = gzipSync('<r><i>1</i></r>');
  assert.throws(() => records('<r><i>1</i><i>2'), /cut short: it has no <\/r>/);
  assert.throws(() => records('{}'), /not XML/);
  assert.throws(() => records(zipped.subarray(0, -3)), /cut short/);
  assert.throws(() => records(zipped.with(-6, zipped.at(-6) ^ 1)), /not valid gzip/);
  assert.throws(() => new Response({ url }).xmlRecords('//item'), /name of a tag/);
});

test('joined gzip files are read to the end', () => {
  const members = [gzipSync('a'), gzipSync('b')];
  for (const chunks of [members, [Buffer.concat(members)], [...members, Buffer.alloc(9)]]) {
    assert.equal(Buffer.concat([...gunzipped(chunks)]).toString(), 'ab');
  }
});

test('truncated XML of any size is an error, unless it is read through the selector', () => {
  const respond = (body) => new Response({ url, body, headers: { 'content-type': 'application/xml' } });
  const cutShort = respond('<feed><price>1299</price><price>12');
  assert.throws(() => cutShort.css('price'), /cut short/);
  assert.throws(() => cutShort.xpath('//price[1]'), /cut short/);
  assert.deepEqual(cutShort.selector.css('price::text').getall(), ['1299', '12']);
  assert.equal(cutShort.urljoin('/next'), new URL('/next', url).href);
  assert.deepEqual(respond('<feed><price>12</feed>').css('price::text').getall(), ['12']);
  assert.deepEqual(respond('<html><p>12').css('p::text').getall(), ['12']);
});

test('the rows of a large or gzipped CSV are a list that a loop need not fill', (t) => {
  const expected = [
    { a: '1', b: 'é' },
    { a: '2', b: '' },
  ];
  const respond = onDisk(t, gzipSync('a,b\n1,é\n2,'), 'application/gzip');
  assert.deepEqual([...respond().csvRows()], expected);
  assert.deepEqual([...respond().csv()], expected);
  assert.deepEqual(
    respond()
      .csv()
      .map(({ a }) => a),
    ['1', '2'],
  );
  assert.deepEqual(respond().csv().reverse()[0], expected[1]);
  assert.equal(JSON.stringify(respond().csv()), JSON.stringify(expected));

  const rows = respond().csv();
  for (const row of rows) row.a = 'changed';
  assert.throws(() => rows[0], /changed rows/);

  const [first] = onDisk(t, `a,b\n1,é\n${'3,4\n'.repeat(LARGE / 4)}"`, 'text/csv')().csv();
  assert.deepEqual(first, expected[0]);
});
