import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import * as parse5 from 'parse5';
import { parseHtmlFast } from '../../src/select/parse/fast-html.ts';
import { parse } from '../../src/select/parse/parse.ts';
import { Selection } from '../../src/select/selection.ts';
import { needs, needsShared, shared } from '../support/needs.ts';

const MANUAL = '/usr/share/doc/postgresql-doc-15/html';

// Both trees as one line of elements, attributes and text. The content of <noscript> differs on purpose.
function ours(node) {
  if (node.nodeType === 3) return node.nodeValue;
  if (node.nodeType === 8) return '';
  const attributes = node.attributes.map(({ nodeName, nodeValue }) => ` ${nodeName}=${nodeValue}`).join('');
  return `‹${node.nodeName}${attributes}|${node.nodeName === 'noscript' ? '' : node.childNodes.map(ours).join('')}›`;
}

function theirs(node) {
  if (!node.childNodes) return node.value ?? '';
  const nameOf = ({ prefix, name }) => (prefix ? `${prefix}:${name}` : name).toLowerCase();
  const attributes = (node.attrs ?? []).map((attribute) => ` ${nameOf(attribute)}=${attribute.value}`).join('');
  const content = node.nodeName === 'noscript' ? '' : (node.content ?? node).childNodes.map(theirs).join('');
  return `‹${node.nodeName.toLowerCase()}${attributes}|${content}›`;
}

function assertSameTree(source, message?) {
  assert.equal(ours(parse(source, 'html').document), theirs(parse5.parse(source)), message);
}

function assertFolderParses(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.html'));
  let fast = 0;
  for (const name of names) {
    const source = readFileSync(join(folder, name), 'utf8');
    assertSameTree(source, name);
    if (parseHtmlFast(source)) fast++;
  }
  assert.ok(fast / names.length > 0.8, `only ${fast} of ${names.length} pages took the fast parser`);
}

test('real pages give the tree that parse5 gives', needsShared(), () => assertFolderParses(shared('data')));

test("PostgreSQL's manual gives the trees that parse5 gives", needs(existsSync(MANUAL), 'postgresql-doc-15'), () => {
  assertFolderParses(MANUAL);
});

test('tag soup gives the tree that parse5 gives', () => {
  const groups = [
    'html head body title meta link script style noscript base p div br frameset template',
    'table tbody thead tr td th caption colgroup col p b form div object select input',
    'p div span li ul dl dd dt h1 h2 a b i button pre hr address dialog search section nobr marquee',
    'svg g title desc style a p foreignObject textarea iframe xmp noscript div math ruby rt image',
    'select option optgroup form input p div table td textarea button listing label noframes',
  ];
  const oddities = `x| |\n|\r\n|&amp;|&#32;|&#10;|&not|&|<|>|</>|<!--c-->|<!--|-->|<!-->|--!>|<?p?>|<!doctype html>|<![CDATA[c]]>|</ x>
    |<!DOCTYPE html PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN">|"|<i a=1 A='2' b = "&lt;&copy=" c/d =e>|<u x="|</p a=">">|<!x>`;
  const soups = groups.map((group) => {
    const name = fc.constantFrom(...group.split(' '));
    const forms = fc.constantFrom('<$>', '<$>', '<$>', '</$>', '</$>', '<$ id=a>', '<$/>', '<$>t</$>');
    const tag = fc.tuple(name, forms).map(([tagName, form]) => form.replaceAll('$', tagName));
    const token = fc.oneof(
      { weight: 4, arbitrary: tag },
      { weight: 1, arbitrary: fc.constantFrom(...oddities.split('|')) },
    );
    return fc.array(token, { maxLength: 16, size: 'max' }).map((tokens) => tokens.join(''));
  });
  fc.assert(
    fc.property(fc.oneof(...soups), (source) => assertSameTree(source)),
    { seed: 1, numRuns: 10_000 },
  );
});

test("selectors copied from a browser's inspector match", () => {
  const page = Selection.from('<!doctype html><p>a<p>b<table><tr><td>c<td><b>d<i>e</b>f</i></table>');
  assert.equal(page.css('body > p:nth-child(2)').text(), 'b');
  assert.equal(page.css('html > body > table > tbody > tr > td:nth-child(2) > i').text(), 'f');
  assert.equal(page.xpath('/html/body/table/tbody/tr/td[1]/text()').get(), 'c');
});

test('the content of noscript can be selected and does not end the head', () => {
  for (const tail of ['', '<b><p></b>']) {
    const page = Selection.from(`<head><noscript><img src=a><div></noscript><meta name=m></head><div>b</div>${tail}`);
    assert.equal(page.css('head > noscript > img::attr(src)').get(), 'a');
    assert.equal(page.css('head > meta').length, 1);
    assert.equal(page.xpath('/html/body/div[1]').text(), 'b');
  }
});

test('deep nesting works up to the limit, and is refused past it', () => {
  const deep = Selection.from(`${'<div>'.repeat(2000)}x`);
  assert.equal(deep.css('p div div div div, div div div div::text').get(), 'x');
  assert.equal(deep.text(), 'x');
  assert.equal(deep.xpath('string(//div//div//div)').get(), 'x');
  assert.equal(deep.css('div').get().length, 22_001);

  const tooDeep = '<div>'.repeat(200_000);
  for (const [source, type] of [[tooDeep], [`<b><p></b>${tooDeep}`], [`<noscript>${tooDeep}`], [tooDeep, 'xml']]) {
    assert.throws(() => Selection.from(source, type), /nesting depth limit of 2048/);
  }
});

test('a small page cannot make a huge tree', () => {
  const formatting = Array.from({ length: 1000 }, (_, index) => `<b id=${index}>`).join('');
  assert.throws(() => Selection.from(`<p>${formatting}${'<p>x'.repeat(10_000)}`), /one element a character/);
});
