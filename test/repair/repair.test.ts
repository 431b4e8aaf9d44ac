import assert from 'node:assert/strict';
import { test } from 'node:test';
import { diffLines } from '../../src/repair/describe-repair.ts';
import { range } from '../support/catalogue.ts';
import { outputOf, repairFrom, trial } from './trials.ts';

const spiderOf = (body) => `import { parsePrice, parseNumber, Spider } from 'crawlpipe';
export default class extends Spider {
  *parse(response) {
    ${body}
  }
}`;

const PRICE = spiderOf(
  `yield { name: response.css('h1::text').get(), price: parsePrice(response.css('.price::text').get())?.amount };`,
);
const usual = (id) => `<p class="price">$${id + 10}.50</p>`;

/** Repairs from pages whose bodies are `before(id)` and `after(id)`. `items` is what the new source gives. */
async function repaired(source, before, after, count = 20) {
  const frame = (id, body) => `<title>The tea shop</title><h1>Tea number ${id}</h1>${body}`;
  const pages = range(count).map((id) => ({
    path: `/${id}`,
    callback: 'parse',
    html: frame(id, before(id)),
    redesigned: frame(id, after(id)),
  }));
  const result = await repairFrom(source, pages);
  const items = [];
  for (const page of pages) items.push(...(await outputOf(result.source, page, page.redesigned)).items);
  return { ...result, items };
}

async function assertRepaired(field, expected, ...given) {
  const { problems, items, source } = await repaired(...given);
  assert.deepEqual(problems, []);
  assert.deepEqual(
    items.map((item) => item[field]),
    expected,
    source,
  );
}

async function assertRefused(reason, ...given) {
  const { problems, source } = await repaired(...given);
  assert.match(problems.join('\n'), reason, source);
}

const prices = (priceOf = (id) => id + 10.5) => range(20).map((id) => priceOf(id));
const cut = (id) => (id % 5 === 0 ? id + 1.25 : id + 10.5);

test('the shown price is found though a hidden, stale copy of it is found first', async () => {
  assert.equal((await trial('cards, CSS', 1013)).outcome, 'right');
  assert.equal((await trial('details, constants', 2023)).outcome, 'right');
});

test('a spider that works is left alone, even if all its values have changed', async () => {
  for (const after of [usual, (id) => usual(id + 100)]) {
    const { problems, edits } = await repaired(PRICE, usual, after);
    assert.deepEqual([problems, edits.size], [[], 0]);
  }
});

test("yesterday's price does not win by agreeing better, whether it is struck out, hidden or left in a title", async () => {
  const now = (id) => `<b class="x1">$${cut(id)}</b>`;
  const old = (id) => `$${id + 10}.50`;
  await assertRepaired('price', prices(cut), PRICE, usual, (id) => `<s class="price">${old(id)}</s>${now(id)}`);
  await assertRepaired('price', prices(cut), PRICE, usual, (id) => `<i hidden class="x2">${old(id)}</i>${now(id)}`);
  const copy = (id) => `<i class="share">${old(id)}</i>`;
  await assertRepaired(
    'price',
    prices(cut),
    PRICE,
    (id) => copy(id) + usual(id),
    (id) => copy(id) + now(id),
  );
  await assertRefused(/two places/, PRICE, usual, (id) => `<b class="x2">${old(id)}</b>${now(id)}`);
});

test('a price is known again in other words, and in two designs', async () => {
  await assertRepaired('price', prices(), PRICE, usual, (id) => `<b class="cost">Now ${id + 10},50 €</b>`);
  const twoDesigns = (id) =>
    `<b>$1.00</b><i>$2.00</i>${id % 3 ? `<b id="a">$${id + 10}.50</b>` : `<i id="b">$${id + 10}.50</i>`}`;
  await assertRepaired('price', prices(), PRICE, usual, twoDesigns);
});

test('a price is known again if it is written in parts, before or after the redesign', async () => {
  const source = spiderOf(`yield { price: parsePrice(response.css('.price').text())?.amount };`);
  const expected = prices((id) => 1010.5 + id);
  const plain = (id) => `$${1010 + id}.50`;
  const inParts = [(id) => `$${1010 + id}<sup>50</sup>`, (id) => `${1010 + id}€50`, (id) => `1 0${10 + id},50 €`];
  const inClass = (name, price) => (id) => `<p class="${name}">${price(id)}</p>`;
  for (const parts of inParts) {
    await assertRepaired('price', expected, source, inClass('price', plain), inClass('cost', parts));
    await assertRepaired('price', expected, source, inClass('price', parts), inClass('cost', plain));
  }
});

test('a price with raised cents is refused if the spider would read only a part of it', async () => {
  await assertRefused(/price/, PRICE, usual, (id) => `<p class="cost">$${id + 10}<sup>50</sup></p>`);
});

test('a field that is gone is not replaced by one that often equals it, nor by a fixed text', async () => {
  await assertRefused(/price .*gone/, PRICE, usual, () => '<p>Ask us</p>');
  const list = (id) => `<p class="list">$${id + (id === 7 ? 40 : 10)}.50</p>`;
  await assertRefused(/something else/, PRICE, (id) => list(id) + usual(id), list);

  const stock = spiderOf(`yield { name: response.css('h1').text(), stock: response.css('.stock::text').get() };`);
  const filter = '<label>In stock</label>';
  await assertRefused(
    /stock/,
    stock,
    (id) => `${filter}<p class="stock">${id === 3 ? 'Sold out' : 'In stock'}</p>`,
    () => filter,
  );
  await assertRefused(
    /fixed text/,
    stock,
    () => `${filter}<p class="stock">In stock</p>`,
    () => filter,
  );
});

test('few values, or few that agree, are too weak', async () => {
  await assertRefused(/chance/, PRICE, usual, (id) => `<b>$${id + 10}.50</b>`, 2);
  await assertRefused(/too few/, PRICE, usual, (id) => `<b>$${id + (id < 5 ? 10 : 50)}.50</b>`);
});

test('a selector that only marks some pages is repaired, or refused', async () => {
  const source = spiderOf(`yield { name: response.css('h1').text(), isOut: response.css('.out').length > 0 };`);
  const marked = (markup) => (id) => `<b>Tea</b>${id % 4 === 0 ? markup : ''}`;
  const expected = range(20).map((id) => id % 4 === 0);
  await assertRepaired(
    'isOut',
    expected,
    source,
    marked('<b class="out">Sold out</b>'),
    marked('<b class="na">Sold out</b>'),
  );
  await assertRefused(/\.out/, source, marked('<b class="out"></b>'), marked('<b class="na"></b>'));
});

test('a selector that is put together is named, and not edited', async () => {
  const source = PRICE.replace("'.price::text'", "'.price' + '::text'");
  await assertRefused(/string literal.*would work: \.cost::text/, source, usual, (id) =>
    usual(id).replace('price', 'cost'),
  );
});

test('records are known again when they come, go and change places', async () => {
  const source = spiderOf(`for (const tea of response.css('.tea')) yield { name: tea.css('b::text').get() };`);
  const before = (page) =>
    range(5)
      .map((id) => `<p class="tea"><b>Leaves ${page}.${id}</b></p>`)
      .join('');
  const names = (page) => [9, 4, 3, 1, 0].map((id) => `Leaves ${page}.${id}`);
  const cards = (page) =>
    names(page)
      .map((name) => `<li class="card"><h3>${name}</h3></li>`)
      .join('');
  const after = (page) =>
    `<aside><li class="card"><h3>Gift card</h3></li></aside><ul class="all">${cards(page)}<li class="card ad"><b>Sponsored</b></li></ul>`;
  await assertRepaired('name', range(3).flatMap(names), source, before, after, 3);
});

test('a repair that would lose the first record of each page is refused', async () => {
  const source = spiderOf(`for (const row of response.css('tr').slice(1)) yield { name: row.css('td::text').get() };`);
  const names = (page) => range(9).map((id) => `Leaves ${page}.${id}`);
  const table = (page) =>
    `<table><tr><th>Name${names(page)
      .map((name) => `<tr><td>${name}`)
      .join('')}</table>`;
  await assertRefused(
    /leave out/,
    source,
    table,
    (page) =>
      names(page)
        .map((name) => `<p class="card"><b>${name}</b></p>`)
        .join(''),
    3,
  );
});

test('a new column does not pass for the one that it has pushed aside', async () => {
  const source = spiderOf(`yield { price: parseNumber(response.css('td:nth-child(2)::text').get()) };`);
  const table = (header, cell) => (id) =>
    `<table><tr><th>Tea${header}<th>Price<tr><td>Loose${cell(id)}<td>${id + 10}.50</table>`;
  await assertRepaired(
    'price',
    prices(),
    source,
    table('', () => ''),
    table('<th>Weight', (id) => `<td>${id + 70}.25`),
  );
});

test('the table that table() reads is found again', async () => {
  const source = spiderOf(`yield* response.table({ css: '#rates' });`);
  const table = (id) => (page) =>
    `<table><tr><th>Menu<tr><td>Home</table><table id="${id}"><tr><th>Land<tr><td>Norway ${page}<tr><td>Sweden ${page}</table>`;
  await assertRepaired('Land', ['Norway 0', 'Sweden 0'], source, table('rates'), table('prices'), 1);
});

test('the diff shows each changed line, also where a string had several', () => {
  assert.deepEqual(diffLines('a.ts', 'a\nb(`\n  c`)\nd\ne', "a\nb('x')\nd\nf").slice(2), [
    ...['@@ -2,2 +2 @@', '-b(`', '-  c`)', "+b('x')"],
    ...['@@ -5 +4 @@', '-e', '+f'],
  ]);
});
