// What sql.test.ts checks on real servers, on the stand-in for SQL Server.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { numbered, shop, succeeded } from '../support/tds-shop.ts';

test('late, null, mixed, similar and hostile fields all land, and invalid items do not', async (t) => {
  const { crawl, read } = await shop(t);
  const texts = ['fee%', 'fee$', 'Name', 'name', '価格', '名前', "x'];--", '{{projectId}}', '=SUM(A1)', '😀', '😎'];
  // From 5,000 rows on, a thread writes the batch.
  const items = numbered(5000, (id) => ({ weight: id < 1000 ? null : 2, price: [5, 3.7, 'N/A'][id] }));
  Object.assign(items[4999], Object.fromEntries(texts.map((text) => [text, text])));

  const run = await crawl([items, [{ id: -1 }, { id: -2 }, { id: -3 }]]);

  succeeded(run);
  assert.match(run.stderr, /3 rejected/);
  const stored = await read();
  assert.equal(stored.items.length, 5000);
  assert.deepEqual([stored.kinds.weight, stored.kinds.unused, stored.kinds.price], ['integer', 'float', 'float']);
  assert.deepEqual(stored.items.slice(0, 3), [
    { id: 0, price: 5 },
    { id: 1, price: 3.7 },
    { id: 2, price__text: 'N/A' },
  ]);
  assert.deepEqual(Object.values(stored.items[4999]), [4999, 2, ...texts]);

  succeeded(
    await crawl([[{ ...Object.fromEntries(texts.toReversed().map((text) => [text, text])), id: 5000, weight: 2 }]]),
  );
  const again = await read();
  assert.deepEqual(again.items[5000], { ...stored.items[4999], id: 5000 });
});

test('a connection that drops after the commit adds no rows', async (t) => {
  const { server, crawl, items } = await shop(t);
  let drops = 0;
  server.after = (statement) =>
    statement === 'COMMIT' && server.statements.some((sent) => sent.startsWith('insert bulk')) && !drops++ && 'drop';

  succeeded(await crawl([numbered(100)]));

  assert.ok(drops > 1);
  assert.deepEqual(await items(), numbered(100));
});

test('two spiders create, alter and upsert one table at once', async (t) => {
  const { crawl, items } = await shop(t);
  const settings = ['WRITE_MODE=upsert', 'ITEM_KEY=id'];
  const run = (spider) => crawl([numbered(50, () => ({ [spider]: true }))], { spider, settings });

  for (const result of await Promise.all([run('shop'), run('outlet')])) succeeded(result);

  assert.deepEqual(
    (await items()).map(({ id }) => ({ id })),
    numbered(50),
  );
});
