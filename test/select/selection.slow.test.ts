import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { Selection } from '../../src/select/selection.ts';
import { needs, needsShared, shared } from '../support/needs.ts';

const CSS =
  `a|h2 span|td:nth-child(2) > a|tr:last-child td|li:first-of-type|th ~ td|h2 + p|[href^="#"]|div:not(.quote) > span
  |ul li ul a|a:contains("Bank")|.tags a:nth-last-of-type(2)|span:only-child|div:empty`.split('|');
const TEXTS = ['td::text', 'table ::text', 'p *::text', 'li ::attr(class)', 'a::attr(title), b::text', 'div > ::text'];
const XPATHS = `//a/@title; //td[2]//text(); (//td)[last()]/text(); //tr[position() < 3]/*[1]/text(); body/div/@class
  ; //h2/following::a[1]/@title; //h2/preceding::*[1]/@class; //h2/preceding::span/@id; //h2/following::h2//text()
  ; //td/ancestor::*[2]/@class; //a/ancestor-or-self::*/@id; //td[a]/preceding-sibling::*[1]/text(); //@id/../@class
  ; //h2/following-sibling::*[self::p or self::table][1]//a/text(); //td[. > 200]/text(); //td[number(b) = 0]/text()
  ; //a[contains(text(), "Bank") and not(starts-with(@title, "B"))]/text() | //h1//text(); normalize-space(//table)
  ; substring(//title, 3, 5); substring(//title, 4, -2); name(//*[@id][3]); boolean(//q); translate(//h1, "abc", "X")
  ; //*[has-class("tag")]/text(); //a[re:test(@href, "PAGE/\\d", "i")]/text(); //li[last() - 1]/a/text()
  ; //tr/*[a][last()][not(b)]//text(); //li[*[2][last()] and a]/@id; //h2/following::*[@id][2][last()]/@id
  ; //div/descendant::a[2]/text(); //span/self::*[@class = //span[1]/@class][1]/@class; string(count(//td/..))`.split(
  ';',
);

const PARSEL = `import json, sys, parsel
source, css, xpaths = json.load(sys.stdin)
page = parsel.Selector(source)
json.dump([page.css(query).getall() for query in css] + [page.xpath(query).getall() for query in xpaths], sys.stdout)`;
const hasParsel = spawnSync('/usr/bin/python3', ['-c', 'import parsel']).status === 0;

test("real pages give what Scrapy's selectors give", {
  ...needsShared(),
  ...needs(hasParsel, 'python3-parsel'),
}, () => {
  const css = [...CSS.map((selector) => `${selector.trim()}::attr(class), ${selector.trim()}::text`), ...TEXTS];
  for (const name of ['banks/page.html', 'quotes/quotes-2.html']) {
    const source = readFileSync(shared('data', name), 'utf8');
    // libxml2 does not keep the space between all blocks.
    const words = (texts) => texts.map((text) => text.trim()).filter(Boolean);
    const { stdout } = spawnSync('/usr/bin/python3', ['-c', PARSEL], { input: JSON.stringify([source, css, XPATHS]) });
    const expected = JSON.parse(stdout.toString());
    const real = Selection.from(source);
    [...css, ...XPATHS].forEach((query, index) => {
      const found = index < css.length ? real.css(query) : real.xpath(query);
      assert.deepEqual(words(found.getall()), words(expected[index]), `${name}: ${query}`);
    });
  }
});
