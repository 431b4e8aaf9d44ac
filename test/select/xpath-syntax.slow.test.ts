import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { chromium } from 'playwright';
import { Selection } from '../../src/select/selection.ts';
import { findProgram, needsProgram } from '../support/needs.ts';

const PAGE = '<div id=a><p>1</p><p class=x>2<!--c--></p><text>3</text><and>4</and><div>6</div></div><mod>5</mod>';

/** Expressions by the grammar of XPath 1.0, with `~` wherever white space may stand. */
const { expression } = fc.letrec((tie) => {
  const joined = (...parts) =>
    fc.tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part))).map((all) => all.join('~'));
  const oneOf = (words) => fc.constantFrom(...words.split(' '));
  const nodeTest = oneOf("p div and mod text * text~(~) node~(~) comment~(~) processing-instruction~(~'x'~)");
  const axis = oneOf('child~:: descendant~:: following-sibling~:: ancestor-or-self~:: self~::');
  const step = fc.oneof(nodeTest, joined(axis, nodeTest), oneOf('. @~class @~*'));
  const depth = { maxDepth: 2, depthIdentifier: 'xpath' };
  return {
    path: fc.oneof(
      depth,
      joined(oneOf('// .~// /~*~/~body~/'), step),
      oneOf('p div and mod *'),
      joined('//', nodeTest, '[', tie('expression'), ']'),
      joined('(', tie('path'), '|', tie('path'), ')', '/', step),
    ),
    expression: fc.oneof(
      depth,
      oneOf(`1 2. .5 "a~(" '::' true~(~)`).map((text) => text.replace('a~', 'a ')),
      tie('path'),
      joined(oneOf('not boolean string-length'), '(', tie('expression'), ')'),
      joined('count', '(', tie('path'), ')'),
      joined('contains', '(', tie('expression'), ',', tie('path'), ')'),
      joined(tie('expression'), fc.constantFrom(' and ', ' or ', '=', '!='), tie('expression')),
      joined('number(', tie('expression'), ')', oneOf('<= >'), tie('path')),
      joined('count(', tie('path'), ')', fc.constantFrom('*', '+', '-', 'div ', 'mod '), oneOf('2 -~4')),
    ),
  };
});

test(
  'expressions of every form give what Chromium gives, however they are spaced',
  needsProgram('chromium'),
  async (t) => {
    const spaces = ['', ' ', '\n\t'];
    const sources = fc
      .sample(expression, { seed: 1, numRuns: 1500 })
      .map((source, index) => `string(${source.replaceAll('~', spaces[index % spaces.length])})`);
    const browser = await chromium.launch({ executablePath: findProgram('chromium') });
    t.after(() => browser.close());
    const page = await browser.newPage();
    await page.setContent(PAGE);
    const expected = await page.evaluate(
      (all) => all.map((source) => document.evaluate(source, document.querySelector('#a')).stringValue),
      sources,
    );
    const scope = Selection.from(PAGE).css('#a');
    for (const [index, source] of sources.entries()) assert.equal(scope.xpath(source).get(), expected[index], source);
  },
);
