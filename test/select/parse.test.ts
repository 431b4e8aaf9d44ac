import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Selection } from '../../src/select/selection.ts';

test('where parse5 departs from the standard, the tree follows the standard', () => {
  const bodyOf = (source) => Selection.from(source).css('body > *').get();
  assert.equal(bodyOf('<table><tr></thead><td>a'), '<table><tbody><tr><td>a</td></tr></tbody></table>');
  assert.equal(bodyOf('<table><template><td></table>a'), '<table><template><td>a</td></template></table>');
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
  assert.throws(() => Selection.from(`<p>${formatting}${'<p>x'.repeat(10_000)}`), /unclosed tags/);
});
