import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { Request } from '../../src/index.ts';
import { needsShared, shared } from '../support/needs.ts';
import { respond, sourceFrom, spiderFrom } from './example-sites.ts';

const SITE = 'https://shop.example';

/** Learns from `[html, item]` pairs, and gives what the written spider makes of a page. */
function learn(...examples) {
  const responses = new Map(examples.map(([html], index) => [html, respond(`${SITE}/${index}`, html)]));
  const spider = spiderFrom(sourceFrom(examples.map(([html, item]) => ({ response: responses.get(html), item }))));
  return (html) =>
    [...spider.parse(respond(`${SITE}/other`, html))].map((one) => (one instanceof Request ? one.url : one));
}

test('a label holds when rows come and go', () => {
  const page = (rows) => `<table>${rows.map(([name, value]) => `<tr><th>${name}<td>${value}`).join('')}</table>`;
  const parse = learn([page(Object.entries({ Origin: 'Japan', Weight: '100 g', Leaf: 'Whole' })), { grams: 100 }]);
  assert.deepEqual(parse(page(Object.entries({ Weight: '250 g', Year: '2020' }))), [{ grams: 250 }]);
  assert.deepEqual(parse(page(Object.entries({ Year: '2020', Origin: 'Peru' }))), [{ grams: null }]);
});

test('structured data, ids and the written part of a class outlast generated names', () => {
  const page = (hash, name, sku, brand) => `<script type="application/ld+json">
    {"@type": "Product", "offers": [{"price": "${name.length}.5"}]}</script>
    <div class="css-${hash}"><p class="Card_name__${hash}">${name}</p><p class="css-${hash}1">$${name.length}.50</p>
    <p class="css-${hash}2" id="sku">${sku}</p><p class="css-${hash}3" itemprop="brand">${brand}</p></div>`;
  const parse = learn([
    page('1x9k2', 'Sencha', 'S-1', 'Ito'),
    { name: 'Sencha', price: 6.5, sku: 'S-1', brand: 'Ito' },
  ]);
  const moved = page('7q3z8', 'Assam', 'A-2', 'Tata').replace('<p', '<p>New!</p><p');
  assert.deepEqual(parse(moved), [{ name: 'Assam', price: 5.5, sku: 'A-2', brand: 'Tata' }]);
});

test('the price is told from the struck-out one, whichever kind of record is the example', () => {
  const sales = [
    '<del>$9.00</del> <ins>$7.00</ins>',
    '<span class="was">$9.00</span> $7.00',
    '<s><b>$9</b></s><b>$7</b>',
  ];
  for (const sale of sales) {
    const prices = ['$4.50', sale, '$3.00'];
    const page = prices
      .map((price, id) => `<div class="tea"><h2>Tea ${id}</h2><p class="price">${price}</p></div>`)
      .join('');
    const items = [4.5, 7, 3].map((price, id) => ({ name: `Tea ${id}`, price }));
    for (const item of items.slice(0, 2)) assert.deepEqual(learn([page, item])(page), items, sale);
  }
});

test('attributes, links, lists, parts of a text and numbers in other notations are read', () => {
  const page = (
    id,
    tags,
  ) => `<h1>Book ${id}</h1><img class="cover" src="/img/${id}.jpg"><time datetime="2020-01-0${id}">Jan</time>
    <p class="facts">Press ${id} / 200${id} / Paperback</p><p class="cost">1.29${id},50 €</p><p class="stars">4,${id} von 5</p>
    <ul class="tags">${tags.map((tag) => `<li>${tag}</li>`).join('')}</ul><p class="by">Ann ${id}, Bo ${id}</p>`;
  const item = (id, tags) => ({
    title: `Book ${id}`,
    'cover url': `${SITE}/img/${id}.jpg`,
    date: `2020-01-0${id}`,
    edition: { publisher: `Press ${id}`, year: 2000 + id },
    price: 1290.5 + id,
    rating: 4 + id / 10,
    tags,
    authors: [`Ann ${id}`, `Bo ${id}`],
  });
  const parse = learn([page(1, ['old', 'rare']), item(1, ['old', 'rare'])]);
  assert.deepEqual(parse(page(7, ['x', 'y', 'z'])), [item(7, ['x', 'y', 'z'])]);
});

test('a table gives its rows without the header, with a field that the page has once', () => {
  const rows = [
    ['Oslo', 700],
    ['Bergen', 290],
    ['Bodø', 50],
  ];
  const page = `<h2 class="country">Norway</h2><table><tr><th>City<th>People${rows.map(([city, people]) => `<tr><td>${city}<td>${people}`).join('')}</table>`;
  const items = rows.map(([city, people]) => ({ country: 'Norway', city, people }));
  assert.deepEqual(learn([page, items[1]])(page), items);
});

test('a page about one thing gives one item, though it lists related ones', () => {
  const card = (id) => `<li class="card"><b class="name">Tea ${id}</b><i class="price">$${id}.00</i></li>`;
  const page = (id) => `<h1>Tea ${id}</h1><p class="price">$${id}.00</p><ul>${[1, 2, 3, 4].map(card).join('')}</ul>`;
  assert.deepEqual(learn([page(2), { name: 'Tea 2', price: 2 }])(page(8)), [{ name: 'Tea 8', price: 8 }]);
});

test('the next page is found however it is marked, and never the one before', () => {
  const pagers = [
    (at) => `<a rel="prev" href="/${at - 1}">x</a><a rel="next" href="/${at + 1}">x</a>`,
    (at) =>
      `<li class="previous"><a href="/${at - 1}">x</a></li><li class="pager-next"><a href="/${at + 1}">x</a></li>`,
    (at) => `<a href="/${at - 1}">Zurück</a><a href="/${at + 1}">Weiter&nbsp;»</a>`,
    (at) => `<a href="/${at - 1}">‹</a><a href="/${at + 1}">›</a><a href="/99">»</a>`,
    (at) =>
      `<p><a href="/${at - 1}">${at - 1}</a><b>${at}</b><a href="/${at + 1}">${at + 1}</a><a href="/99">99</a></p>`,
  ];
  for (const pager of pagers) {
    const page = (at) =>
      `<ul><li class="tea">Sencha<li class="tea">Assam<li class="tea">Mate</ul><nav>${pager(at)}</nav>`;
    const outputs = learn([page(2), { name: 'Assam' }])(page(5));
    assert.deepEqual(outputs, [{ name: 'Sencha' }, { name: 'Assam' }, { name: 'Mate' }, `${SITE}/6`], pager(5));
  }
});

test('pages that differ get a selector each', () => {
  const [sale, usual] = ['<p><b id="deal">$3</b></p>', '<div><i id="usual">$5</i></div>'];
  const parse = learn([sale, { price: 3 }], [usual, { price: 5 }]);
  assert.deepEqual(
    [sale, usual].flatMap((page) => parse(page.replace(/\d/, '1$&'))),
    [{ price: 13 }, { price: 15 }],
  );
});

test('each value that is not on the page is named, with the nearest text', () => {
  assert.throws(
    () => learn(['<h1>Green tea</h1><p>Ships in 30 days</p><p>$4.80</p>', { name: 'Gren tea', price: 4.5 }]),
    /"Gren tea" of name .* "Green tea"\.\n.*4\.5 of price .* "\$4\.80"/,
  );
});

test('a list of records is refused, with another way to learn it', () => {
  assert.throws(() => learn(['<li><b>Ann</b></li>', { offers: [{ seller: 'Ann' }] }]), /separate spider/);
});

test('one quotation teaches all of a real listing', needsShared(), () => {
  const read = (name) => readFileSync(shared('data', 'quotes', name), 'utf8');
  const lines = read('expected.jsonl').trim().split('\n');
  const quotes = lines.map(JSON.parse).map(({ text, author, tags }) => ({ text, author: author.name, tags }));
  const first = quotes.find(({ text }) => text.includes('The world as we have created it'));
  const parse = learn([read('quotes-1.html'), first]);
  const outputs = Array.from({ length: 10 }, (_, page) => parse(read(`quotes-${page + 1}.html`))).flat();
  const inOrder = (items) => items.map((item) => JSON.stringify(item).replace(/\s+/g, ' ')).sort();
  assert.deepEqual(inOrder(outputs.filter((output) => output.text)), inOrder(quotes));
  assert.equal(outputs.length, 109);
});
