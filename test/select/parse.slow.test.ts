import { test } from 'node:test';
import fc from 'fast-check';
import { assertSameTree } from './same-tree.ts';

/** What may trip parse5 where it departs from the standard, and what we knowingly read otherwise. */
const KNOWN_DIFFERENCES = [
  // Its search for an open part of a table passes templates, and it ends a row at any section's end tag.
  /<template.*(?:<\/tbody|<template)/s,
  // It makes one replacement character of several nulls in SVG.
  /<(?:svg|math).*\0\0/s,
  // We drop a null in a noscript, and take the white space before a "</>" in a table as a text of its own.
  /<noscript.*\0/s,
  /<t(?:able|emplate).*<\/>/s,
];

test('tag soup gives the tree that parse5 gives', () => {
  const groups = [
    'html head body title meta link script style noscript base p div br frameset frame noframes template input b',
    'table tbody tr td th caption colgroup col p b a form div object select input script svg',
    'template tbody tr td caption colgroup col p b a form div object select option script',
    'p div span li ul dl dd dt h1 h2 a b i button pre hr address dialog search section nobr marquee form',
    'a a b b i u em nobr p div span table td',
    'svg g title desc style a p foreignObject textarea iframe xmp noscript div font br td',
    'math mi mglyph annotation-xml svg p ruby rt rb rtc image plaintext',
    'select option optgroup form input p div table td textarea button listing label noframes hr keygen b',
  ];
  const oddities = `x|é| |\n|\r\n|\r|\0|&amp;|&#32;|&#10;|&not|&|<|>|</|</>|<!--c-->|<!--|-->|<!-->|--!>|-|<?p?>|<![CDATA[c]]>|</ x>
    |<!doctype html>|<!DOCTYPE html PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN">|"|<É é=é>
    |<i a=1 A='2' b = "&lt;&copy=" c/d =e>|<u x="|</p a=">">|<!x>`;
  const forms = fc.constantFrom(
    ...['<$>', '<$>', '<$>', '</$>', '</$>', '<$ id=a>', '<$/>', '<$>t</$>'],
    '<$ type=hidden color encoding=text/html>',
  );
  const tokens = groups.map((group) => {
    const name = fc.constantFrom(...group.split(' '));
    const tag = fc.tuple(name, forms).map(([tagName, form]) => form.replaceAll('$', tagName));
    return fc.oneof({ weight: 4, arbitrary: tag }, { weight: 1, arbitrary: fc.constantFrom(...oddities.split('|')) });
  });
  const inScripts = fc.constantFrom(
    '<script>',
    '<SCRIPT ',
    '</script>',
    '</scripts',
    '<!--',
    '<!-',
    '-',
    '->',
    '-->',
    'x',
  );
  const soups = [...tokens, inScripts].map((token) => fc.array(token, { maxLength: 24, size: 'max' }));
  const sources = fc
    .oneof(...soups)
    .map((soup) => soup.join(''))
    // Only a whole page drops the parts of a table that stand in none.
    .map((source) => (/<(?:t[rdh]|tbody|caption|col)/.test(source) ? `<html>${source}` : source))
    .filter((source) => !KNOWN_DIFFERENCES.some((pattern) => pattern.test(source)));
  fc.assert(
    fc.property(sources, (source) => assertSameTree(source)),
    { seed: 1, numRuns: 20_000 },
  );
});
