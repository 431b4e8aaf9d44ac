import assert from 'node:assert/strict';
import { test } from 'node:test';
import { LARGE, onDisk } from '../support/large-bodies.ts';

test('a loop over a large XML file gives what the whole document would', (t) => {
  const items =
    '<item id="1"><k>a</k><v>1</v><item id="2"/></item>x<g:item id="3"/><other><item id="4"><k>b</k></item></other>';
  const xml = `<rss xmlns:g="urn:g"><channel><title>T</title><!--${' '.repeat(LARGE)}-->${items}</channel></rss>`;
  const respond = onDisk(t, xml, 'application/xml');
  const whole = respond().selector;
  const reads = [
    (item) => [item.get(), item.xpath('k/following-sibling::v').text(), item.css('v:nth-child(2)').text()],
    (item) => item.xpath('//title').text(),
    (item) => item.xpath('@id').xpath('../../title').text(),
    (item) => item.xpath('count(preceding::item)').get(),
    (item) => item.css('~ other k, item:first-child').getall(),
  ];
  for (const [method, path] of [
    ['xpath', '//item'],
    ['xpath', '/rss/channel/item'],
    ['css', 'other > item'],
    ['css', 'g|item'],
  ]) {
    for (const read of reads) assert.deepEqual(respond()[method](path).map(read), whole[method](path).map(read), path);
    assert.equal(respond()[method](path).length, whole[method](path).length);
  }

  // The first records come before the end of the file is seen.
  const cutShort = onDisk(t, xml.slice(0, -6), 'application/xml');
  const [first] = cutShort().xpath('//item');
  assert.equal(first.attrib.id, '1');
  assert.throws(() => [...cutShort().css('item')], /cut short/);
});
