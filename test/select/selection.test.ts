import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inspect } from 'node:util';
import { Selection } from '../../src/select/selection.ts';

const page = Selection.from(`<div id=a class="box Big">one <b>two</b> three<div class=box><i>four</i>five</div>six</div>
<ul><li><a href="/1?a=1&amp;b=2" title='"'>x &lt; y</a><li class=on>£12.50<li><a>z</a><!--note--></ul>`);

const all = (selector) => page.css(selector).getall();

test('text and attributes', () => {
  assert.deepEqual(all('.box::text'), ['one ', ' three', 'five', 'six']);
  assert.deepEqual(all('#a ::text'), ['one ', 'two', ' three', 'four', 'five', 'six']);
  assert.deepEqual(all('a::attr(HREF), b::text'), ['two', '/1?a=1&b=2']);
  assert.deepEqual(all('.big'), []);
  assert.equal(page.css('a').get(), '<a href="/1?a=1&amp;b=2" title="&quot;">x &lt; y</a>');
  assert.deepEqual(page.css('a').attrib, { href: '/1?a=1&b=2', title: '"' });
  assert.deepEqual([page.css('q').get(), page.css('q').get('none'), page.css('q').attrib], [null, 'none', {}]);
  assert.equal(Selection.from('<p><b></b>late<p>').css('p::text, b::text').get(), 'late');
  assert.equal(Selection.from('<div><div>inner</div>outer</div>').css('div::text').get(), 'inner');
});

test('a chained selector stays within its scope, which it includes', () => {
  const inner = page.css('.box .box');
  assert.deepEqual(inner.css('::text').getall(), ['four', 'five']);
  assert.equal(inner.css('div').length, 1);
  assert.equal(inner.css('#a i').length, 0);
  assert.deepEqual(page.css('#a').css('> b::text, :scope > i').getall(), ['two']);
  assert.equal(page.css('.on').css('+ li').text(), 'z');
});

test('selectors within selectors', () => {
  assert.deepEqual(all('div:has(div)::attr(id), li:has(> a[href], + .none) a::text'), ['a', 'x < y']);
  assert.deepEqual(all('div:has(:scope > i):is(#a > *, p)::text'), ['five']);
});

test('a selection is a list', () => {
  const items = page.css('li');
  assert.deepEqual(
    [...items].map((item) => item.css('a::text').get()),
    ['x < y', null, 'z'],
  );
  assert.deepEqual([items.length, items[1].text(), items.at(-1).text(), items[7].get()], [3, '£12.50', 'z', null]);
  assert.equal(items.slice(1).filter((item) => item.css('a').length).length, 1);
  assert.throws(() => JSON.stringify({ items }), /Call get\(\)/);
});

test('regular expressions', () => {
  const price = page.css('.on::text');
  assert.deepEqual(price.re(/\d+/), ['12', '50']);
  assert.deepEqual(price.re('(\\d+)\\.(\\d+)'), ['12', '50']);
  assert.deepEqual(price.re(/(£)(?<extract>\d+)/g), ['12']);
  assert.deepEqual([price.reFirst(/\d+/), price.reFirst(/x/), price.reFirst(/x/, '')], ['12', null, '']);
});

test('visible text', () => {
  const source =
    '<div>a<b>b</b><p>c<br>d&nbsp;</p><script>x</script><i hidden>x</i><i style="display:none">x</i>e</div>';
  assert.equal(Selection.from(source).text(), 'ab c d e');
});

test('a wrong selector is named', () => {
  for (const selector of ['', 'a[', 'a >', 'a::txt', 'a::attr()', 'a::text b', 'a:nope']) {
    assert.throws(() => page.css(selector), /The CSS selector ".*" is invalid/, selector);
  }
  assert.throws(() => page.css('//a'), /use xpath\(\)/);
  for (const expression of ['//a[', 'nope()', '$missing', '']) {
    assert.throws(() => page.xpath(expression), /The XPath ".*" is invalid/, expression);
  }
});

test('XPath variables, functions and scopes', () => {
  assert.equal(page.xpath('//li[@class=$name]/text()', { variables: { name: 'on' } }).get(), '£12.50');
  assert.equal(page.xpath('count(//li)').get(), '3');
  assert.equal(page.xpath('//comment()').get(), '<!--note-->');
  assert.equal(page.css('ul').xpath('.//b').length, 0);
  assert.equal(page.css('ul').xpath('//B').length, 1);
  assert.equal(page.css('a::attr(href)').xpath('..').css('::text').get(), 'x < y');
});

test('long lists of siblings', () => {
  const list = Selection.from(`<dl>${'<dt>k<dd>v'.repeat(30_000)}</dl>`);
  assert.equal(list.css('dt:nth-child(odd) ~ dd:nth-last-of-type(2n)').length, 15_000);
  assert.equal(list.xpath('//dt/following-sibling::dd[1] | //dd/preceding-sibling::dt').length, 60_000);
  assert.equal(list.css('dt:has(+ dd):not(dd ~ dt), dd:not(:has(~ dt))').length, 2);
  assert.equal(list.xpath('//dt[following-sibling::dt]/following-sibling::*[self::dd][1]').length, 29_999);
  assert.equal(list.xpath('//dd[not(following-sibling::dd) or not(preceding-sibling::dd)]').length, 2);
});

test("a selection that is used as text, or by another library's names, says what to write", () => {
  const items = Selection.from('<li>a<li>b').css('li::text');
  assert.equal(items[-1].get(), 'b');
  assert.throws(() => `${items}`, /Call get\(\)/);
  assert.throws(() => items.get({ default: '' }), /the default itself/);
  assert.throws(() => items.xpath('$name', { name: 'a' }), /It takes variables, namespaces/);
  assert.throws(() => Number(items), /Call get\(\)/);
  assert.throws(() => items.extract_first(), /no extract_first. Use get\(\)/);
});

test('a selection prints its count and the start of each match', () => {
  const page = Selection.from(`<b>one</b><b>two</b><p>${'x'.repeat(100)}</p>`);
  assert.equal(inspect(page.css('b')), "Selection(2) [ '<b>one</b>', '<b>two</b>' ]");
  assert.equal(inspect({ found: page.css('i') }), '{ found: Selection(0) [] }');
  assert.match(inspect(page.css('p::text')), /'x{80}'\.\.\. 20 more characters/);
  assert.match(inspect(page.css('p::text'), { maxStringLength: null }), /'x{100}'/);
});

test('attributes match by their decoded values, however the page writes them', () => {
  const page =
    Selection.from(`<p CLASS="a&#32;pri&#99;e" id=1><p class="prices" id=2><p class='x\r\nprice' class=y id=3>
    <p class="größe a&amp;b" DATÉ=1 id=4><input type=TEXT name=Q id=5>`);
  const ids = (selection) => selection.map((match) => match.attrib.id).join();
  const bySelector = { '.price': '1,3', '.y': '', '.größe': '4', '.a\\&b': '4', '[type=text]': '5', '[name=q]': '' };
  for (const [selector, expected] of Object.entries(bySelector))
    assert.equal(ids(page.css(selector)), expected, selector);

  // Within boolean(), the library evaluates a predicate that we would otherwise test ourselves.
  for (const [predicate, expected] of Object.entries({
    '@class="a price"': '1',
    'contains(@class, "price")': '1,2,3',
    'contains(@nothing, "")': '1,2,3,4',
    'starts-with(@class, "grö") or @id="2"': '2,4',
    '@class and .=""': '1,2,4',
    '@nothing=""': '',
    '@datÉ or @id="1"': '1',
  })) {
    assert.equal(ids(page.xpath(`//p[${predicate}]`)), expected, predicate);
    assert.equal(ids(page.xpath(`//p[boolean(${predicate})]`)), expected, predicate);
  }
  assert.equal(ids(page.xpath('//p[contains(@class, "price")][2]')), '2');
  assert.equal(ids(page.xpath('//p[1][@id="2"]')), '');
});
