import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { inspect } from 'node:util';
import { dialectFor } from '../../../src/destinations/sql/dialects.ts';
import { mariaDbHarness, postgresHarness } from '../../support/server-harnesses.ts';
import { sqlPlace } from '../../support/sql-contract.ts';
import { tableBench } from '../../support/table-bench.ts';

const postgres = postgresHarness();
const mariaDb = mariaDbHarness();

for (const [name, harness] of Object.entries({ PostgreSQL: postgres, MariaDB: mariaDb })) {
  describe(name, harness.options, () => {
    test('a dropped connection is transient, and the batch lands on the next try', async (t) => {
      const place = await harness.place();
      const { start, items } = tableBench(t, place);
      const job = await start();
      await job.write([{ id: 1 }]);
      await harness.dropOthers(place.sql);
      const batch = job.batchOf([{ id: 2 }]);
      await assert.rejects(job.destination.write(batch), { transient: true });
      await job.destination.write(batch);
      assert.deepEqual(await items(), [{ id: 1 }, { id: 2 }]);
    });

    test('knows which tables a table has foreign keys to', async (t) => {
      const place = await harness.place();
      await place.sql('CREATE TABLE products (id INTEGER PRIMARY KEY)');
      await place.sql('CREATE TABLE offers (id INTEGER, FOREIGN KEY (id) REFERENCES products (id))');
      const { destination } = await tableBench(t, place).start();
      const [products, offers, absent] = ['products', 'offers', 'absent'].map((name) => ({ table: name }));
      assert.deepEqual(await destination.parentsOf(offers, [absent, products]), [products]);
      assert.deepEqual(await destination.parentsOf(products, [offers]), []);
      assert.deepEqual(await destination.parentsOf(absent, [products]), []);
    });

    test('a wrong password is terminal, and is not shown', async (t) => {
      const url = new URL((await harness.place()).url);
      url.password = 'wr0ng';
      const error = await tableBench(t, sqlPlace(url.href))
        .start()
        .catch((thrown) => thrown);
      assert.equal(error.transient, false);
      assert.match(error.message, /password/);
      assert.doesNotMatch(inspect(error), /wr0ng/);
    });

    test('a value that its column would cut or round is kept beside it', async (t) => {
      const place = await harness.place();
      await place.sql('CREATE TABLE items (id SMALLINT, code VARCHAR(3), price NUMERIC(4,2), ratio FLOAT(24))');
      const { load, items } = tableBench(t, place);
      await load([{ id: 1, code: 'äöü', price: '19.90', ratio: 0.1 }]);
      await load([{ id: 40000, code: 'long', price: 1.005, ratio: 0.123456789 }]);
      assert.deepEqual(
        (await items()).sort((a) => (a.id ? -1 : 1)),
        [
          { id: 1, code: 'äöü', price: 19.9, ratio: 0.1 },
          { id__integer: 40000, code__text: 'long', price__float: 1.005, ratio__float: 0.123456789 },
        ],
      );
    });
  });
}

test('PostgreSQL fills arrays and UUIDs', postgres.options, async (t) => {
  const place = await postgres.place();
  const { load, items } = tableBench(t, place);
  await load([{ id: 1, price: 5 }]);
  await place.sql('ALTER TABLE items ADD tags text[], ADD uid uuid');
  const rest = { tags: ['a"b', 'c\\', 'NULL'], uid: '6f1f4b6e-0c53-4c0b-9c6e-0b1a2c3d4e5f' };
  const { refused } = await load([
    { id: 2, price: 3.7, ...rest },
    { id: 3, uid: 'none' },
  ]);
  assert.match(refused[0].reason, /invalid input syntax for type uuid/);
  assert.deepEqual(await items(), [
    { id: 1, price: 5 },
    { id: 2, price: 3.7, ...rest },
  ]);
});

describe("PostgreSQL's views", postgres.options, () => {
  const VIEWS = `CREATE VIEW prices WITH (security_barrier) AS SELECT id, price FROM items WHERE price > 1;
    CREATE MATERIALIZED VIEW totals AS SELECT count(*)::int AS rows, max(price)::text AS top FROM prices;
    CREATE INDEX by_top ON totals (top);
    GRANT SELECT ON totals TO PUBLIC; GRANT SELECT (price) ON prices TO PUBLIC;
    COMMENT ON VIEW prices IS 'it''s dear'; COMMENT ON COLUMN prices.price IS 'in euros'`;
  const DETAILS = `SELECT relname, reloptions::text, coalesce(relacl, acldefault('r', relowner))::text,
      obj_description(oid), col_description(oid, 2), (SELECT attacl::text FROM pg_attribute WHERE attrelid = oid AND attnum = 2)
    FROM pg_class WHERE relname IN ('prices', 'totals', 'by_top') ORDER BY 1`;
  const corrected = {
    itemSchema: { properties: { price: { multipleOf: 0.01 } } },
    settings: { WRITE_MODE: 'replace' },
  };

  test('follow a column that is widened or corrected, and keep their rights, comments and indexes', async (t) => {
    const { sql, ...place } = await postgres.place();
    const { load } = tableBench(t, place);
    await load([{ id: 1, price: 5 }]);
    await sql(VIEWS);
    const details = await sql(DETAILS);

    await load([{ id: 2, price: 4.99 }]);
    assert.deepEqual(await sql('SELECT price FROM prices ORDER BY id'), [[5], [4.99]]);
    await load([{ id: 3, price: 1.1 + 2.2 }], corrected);
    assert.deepEqual(await sql('SELECT * FROM totals'), [[1, '3.30']]);
    assert.deepEqual(await sql(DETAILS), details);
  });

  for (const [obstacle, view] of Object.entries({
    'an operator that floats lack': 'CREATE VIEW prices AS SELECT price % 2 AS odd FROM items',
    'a rule': 'CREATE VIEW prices AS SELECT price FROM items; CREATE RULE r AS ON DELETE TO prices DO INSTEAD NOTHING',
  })) {
    test(`stay as they are with ${obstacle}, and the fraction is kept in a sibling`, async (t) => {
      const { sql, ...place } = await postgres.place();
      const { load, items } = tableBench(t, place);
      await load([{ id: 1, price: 5 }]);
      await sql(view);
      await load([{ id: 2, price: 4.99 }]);
      assert.deepEqual((await items())[1], { id: 2, price__float: 4.99 });
      assert.equal((await sql('SELECT * FROM prices')).length, 2);
    });
  }
});

test('MariaDB refuses a table without transactions, until its engine is changed', mariaDb.options, async (t) => {
  const { sql, ...place } = await mariaDb.place();
  const { load, items } = tableBench(t, place);
  await sql('CREATE TABLE items (id BIGINT) ENGINE = MyISAM');
  await assert.rejects(load([{ id: 1 }]), { transient: false, message: /MyISAM/ });
  await sql('ALTER TABLE items ENGINE = InnoDB');
  await load([{ id: 2 }]);
  assert.deepEqual(await items(), [{ id: 2 }]);
});

test('MariaDB refuses a row past its packet size, and takes the rest', mariaDb.options, async (t) => {
  const { load, items } = tableBench(t, await mariaDb.place());
  const { refused } = await load([{ id: 1, text: 'x'.repeat(17 * 1024 * 1024) }, { id: 2 }]);
  assert.match(refused[0].reason, /max_allowed_packet/);
  assert.deepEqual(await items(), [{ id: 2 }]);
});

test("addresses are read in SQLAlchemy's spellings, and never shown with their password", async () => {
  const labels = {
    'postgresql+psycopg2://ann:50%off@localhost:5433/shop': 'PostgreSQL localhost:5433/shop',
    'postgres://ann@/shop?host=/nowhere': 'PostgreSQL localhost/shop (host /nowhere)',
    'mysql+pymysql://ann:p@ss@localhost/shop?charset=utf8mb4': 'MySQL localhost/shop',
    'mariadb+mariadbconnector://localhost/shop': 'MySQL localhost/shop',
  };
  for (const [url, label] of Object.entries(labels)) assert.equal((await dialectFor(url)).label, label);
  for (const password of ['12/hidden', '12?hidden', 'a#hidden']) {
    const error = await dialectFor(`postgres://ann:${password}@localhost/shop`).catch((thrown) => thrown);
    assert.match(error.message, /%2F %3F %23/);
    assert.doesNotMatch(inspect(error), /hidden/);
  }
});
