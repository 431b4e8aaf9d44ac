import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import Database from 'better-sqlite3';
import { catalogue, expectExit, productPage, range, until } from '../support/catalogue.ts';
import { limitFileSize, needsFileSizeLimit } from '../support/file-size-limit.ts';

const MEGABYTE = 1024 * 1024;
const idsIn = (rows) => rows.map(({ id }) => id).sort((first, second) => first - second);

/** Runs a crawl in which no file can grow past a size, from its first product page on. */
async function runWithRoomFor(bytes, shop, ...words) {
  const { page } = shop.state;
  const running = shop.start(...words);
  shop.state.page = (id) => {
    limitFileSize(running.child, bytes);
    shop.state.page = page;
    return page(id);
  };
  return running.done;
}

describe('full disks, refusals and large jobs', { concurrency: 2 }, () => {
  test('a full disk under the journal stops the run, and the same command resumes', needsFileSizeLimit(), async (t) => {
    const shop = await catalogue(t, { count: 300, page: (id) => productPage(String(id).repeat(3000)) });
    const words = ['-o', 'out.jsonl', '-s', 'SQL_URL=sqlite:storage/items.db'];
    assert.match(expectExit(await runWithRoomFor(2 * MEGABYTE, shop, ...words), 1), /journal .* disk space/);
    assert.match(expectExit(await shop.run(...words), 0), /items: 300 = 300 exported/);
    assert.deepEqual([shop.ids(), idsIn(shop.app.jsonLines('out.jsonl'))], [range(300), range(300)]);
  });

  test('a full disk under a feed keeps the rows, and the file valid', needsFileSizeLimit(), async (t) => {
    const earlier = `${JSON.stringify({ id: -1, price: 'x'.repeat(8 * MEGABYTE) })}\n`;
    const shop = await catalogue(t, { files: { 'out.jsonl': earlier } });
    assert.match(expectExit(await runWithRoomFor(earlier.length + 10, shop, '-o', 'out.jsonl'), 4), /20 kept/);
    assert.ok(shop.app.read('out.jsonl') === earlier);
    expectExit(await shop.run('-o', 'out.jsonl'), 0);
    assert.deepEqual(idsIn(shop.app.jsonLines('out.jsonl')), [-1, ...range(20)]);
    assert.equal(shop.site.pages().length, 21);
  });

  test('after a refused second batch the rest arrives later, with no page fetched again', async (t) => {
    let isRefusing = false;
    const page = (id) => until(() => id < 10 || isRefusing).then(() => productPage(id));
    const shop = await catalogue(t, { page });
    const running = shop.start('-s', 'DELIVERY_RETRY_TIMES=0');
    await until(() => shop.app.exists('storage/items.db') && countRows(shop) === 10);
    const database = new Database(shop.app.path('storage/items.db'));
    t.after(() => database.close());
    database.exec('CREATE TRIGGER refuse BEFORE INSERT ON shop BEGIN INSERT INTO missing VALUES (1); END');
    isRefusing = true;
    assert.match(expectExit(await running.done, 4), /10 rows delivered, 10 kept in the journal/);

    database.exec('DROP TRIGGER refuse');
    expectExit(await shop.run(), 0);
    assert.deepEqual([shop.ids(), shop.site.pages().length], [range(20), 21]);
  });

  test('one dead link in 50 is counted, and the run passes', async (t) => {
    const shop = await catalogue(t, { count: 50, page: (id) => (id === 25 ? 404 : productPage(id)) });
    assert.match(expectExit(await shop.run(), 0), /51 = 50 ok \+ 1 failed.*first at \S+\/p\/25/s);
    assert.equal(shop.ids().length, 49);
  });
});

function countRows(shop) {
  return shop.app.sql("SELECT 1 FROM sqlite_schema WHERE name = 'shop'").length && shop.ids().length;
}
