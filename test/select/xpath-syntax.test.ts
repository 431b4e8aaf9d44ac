import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Selection } from '../../src/select/selection.ts';

const PAGE = '<div id=a><p>1</p><p class=x>2<!--c--></p><text>3</text><and>4</and><div>6</div></div><mod>5</mod>';

test('a variable may have the name of an operator, and what is no XPath is refused', () => {
  const page = Selection.from(PAGE);
  assert.equal(page.xpath('$div div $mod', { variables: { div: 6, mod: 3 } }).get(), '2');
  for (const source of ['', '//p[', '//p[@a="b]', 'p q', '//p{1}', 'up::p', '1 +', '//p!']) {
    assert.throws(() => page.xpath(source), SyntaxError, source);
  }
});

test('the namespace axis has the prefixes that hold at an element', () => {
  const feed = Selection.from('<a xmlns="urn:a" xmlns:g="urn:old"><b xmlns:g="urn:g"/></a>', 'xml');
  assert.deepEqual(feed.xpath('//b/namespace::g').getall(), ['urn:g']);
  assert.equal(feed.xpath('count(//namespace::*)').get(), '6');
  assert.equal(feed.xpath('name(/a/namespace::*[. = "urn:old"])').get(), 'g');
});

test("the re: functions take Python's patterns and replacements", () => {
  const page = Selection.from('<p>12-34 5-6</p>');
  const cases = [
    [String.raw`(\d+)-(\d+)`, '', String.raw`\2/\1`, '34/12 5-6'],
    [String.raw`(\d+)-(\d+)`, 'g', String.raw`$\1.\g<2>0`, '$12.340 $5.60'],
    [String.raw`(?P<from>\d+)-(x)?`, 'g', String.raw`\g<from>\2\\`, String.raw`12\34 5\6`],
    [String.raw`\A1|6\Z`, 'g', String.raw`[\g<0>]`, '[1]2-34 5-[6]'],
    [String.raw`(\d+)-(\d+)`, '', '$2/$1', '34/12 5-6'],
    ['-', 'g', '$$&', '12$$&34 5$$&6'],
  ];
  const replaced = (pattern, flags, by) =>
    page.xpath('re:replace(//p, $pattern, $flags, $by)', { variables: { pattern, flags, by } }).get();
  for (const [pattern, flags, by, result] of cases) assert.equal(replaced(pattern, flags, by), result);
  assert.throws(() => replaced('(1)', '', String.raw`\2`), /no group 2/);
  assert.equal(page.xpath('re:test("Tea", "(?i)^tea")').get(), '1');
});
