// What the SQL Server and Oracle connections must both do. `start(t)` gives a fresh stand-in.
import assert from 'node:assert/strict';
import { test } from 'node:test';

/** A connection, and short ways to make, fill and read the table `items` through it. */
export async function openItems(t, createDialect, url) {
  const dialect = await createDialect(url);
  const connection = await dialect.connect('write');
  t.after(() => connection.close());
  const inTransaction = (work) => connection.transaction('items', work);

  async function rowsOf(cellsByName) {
    const { columns } = await connection.describe('items');
    const entries = Object.entries(cellsByName);
    return {
      count: entries[0][1].length,
      columns: entries.map(([name, cells]) => ({ column: columns.find((column) => column.name === name), cells })),
    };
  }

  return {
    dialect,
    connection,
    inTransaction,
    rowsOf,
    create(kinds, keys = []) {
      const define = ([name, kind]) => `${dialect.quote(name)} ${dialect.typeOf({ name, kind }, keys.includes(name))}`;
      return connection.query(
        `CREATE TABLE ${dialect.quote('items')} (${Object.entries(kinds).map(define).join(', ')})`,
      );
    },
    insert: (cells) => inTransaction(async () => connection.insert('items', await rowsOf(cells))),
    async upsert(cells) {
      const rows = await rowsOf(cells);
      await inTransaction(() => connection.upsert('items', rows, [rows.columns[0].column]));
    },
    read: async (table = 'items') => (await connection.query(`SELECT * FROM ${dialect.quote(table)}`)).rows,
  };
}

export function connectionContract(createDialect, start) {
  async function open(t) {
    const server = await start(t);
    return { server, ...(await openItems(t, createDialect, server.url)) };
  }

  test('each kind is described as it was made, and comes back as it went in', async (t) => {
    const { create, insert, read, connection } = await open(t);
    const kinds = ['integer', 'float', 'text', 'bytes', 'timestamp', 'date', 'json', 'boolean'];
    await create(Object.fromEntries(kinds.map((kind) => [kind, kind])));
    const long = '価😀\0'.repeat(5000);
    await insert({
      integer: [2n ** 63n - 1n, -7, null],
      float: [0.1 + 0.2, 1e308, null],
      text: ["a'b ", long, null],
      bytes: [Uint8Array.of(0, 255), new Uint8Array(9000), null],
      timestamp: ['2013-07-18T10:07:29.876Z', '9999-12-31T23:59:59.999Z', null],
      date: ['2024-02-29', '1970-01-01', null],
      json: ['{"a":[1]}', '[]', null],
    });

    const described = await connection.describe('ITEMS');
    assert.equal(described.name, 'items');
    assert.deepEqual(
      described.columns.map(({ kind }) => kind),
      kinds,
    );
    const withTimes = (row) =>
      row.map((cell, index) => (cell && /time|date/.test(kinds[index]) ? new Date(cell) : cell));
    const [first, second, third] = (await read()).map(withTimes);
    const [time, lastTime] = [new Date('2013-07-18T10:07:29.876Z'), new Date('9999-12-31T23:59:59.999Z')];
    const day = new Date('2024-02-29');
    assert.deepEqual(first, [2n ** 63n - 1n, 0.1 + 0.2, "a'b ", Buffer.of(0, 255), time, day, '{"a":[1]}', null]);
    assert.deepEqual(second, [-7, 1e308, long, Buffer.alloc(9000), lastTime, new Date(0), '[]', null]);
    assert.deepEqual(third, new Array(8).fill(null));
  });

  for (const [made, keys] of Object.entries({ 'as a key': ['sku'], 'before it was a key': [] })) {
    test(`keys that differ in case, trailing spaces or emoji stay apart in a column made ${made}`, async (t) => {
      const { create, upsert, read, connection, rowsOf, inTransaction } = await open(t);
      await create({ sku: 'text', stock: 'integer' }, keys);
      const { columns } = await connection.describe('items');
      await connection.ensureIndex('items', 'by_sku', [columns[0]]);
      await connection.ensureIndex('items', 'by_sku', [columns[0]]);

      await upsert({ sku: ['a', 'b😀'], stock: [1, 2] });
      await upsert({ sku: ['A', 'a ', 'b😎', 'a'], stock: [3, 4, 5, 6] });
      await inTransaction(async () => connection.deleteMatching('items', await rowsOf({ sku: ['A'] })));

      assert.deepEqual(Object.fromEntries(await read()), { a: 6, 'b😀': 2, 'a ': 4, 'b😎': 5 });
    });
  }

  test('an upsert leaves one row of a key that appends had repeated', async (t) => {
    const { create, insert, upsert, read } = await open(t);
    await create({ sku: 'text', stock: 'integer' });
    await insert({ sku: ['b', 'b', 'A', 'a', 'a'], stock: [1, 2, 3, 4, 5] });
    await upsert({ sku: ['a'], stock: [6] });
    assert.equal((await read()).join(' '), 'b,1 b,2 A,3 a,6');
  });

  test('a key of several long texts is indexed as far as it fits', async (t) => {
    const { create, connection, server } = await open(t);
    await create({ shop: 'text', sku: 'text' }, ['shop', 'sku']);
    await connection.ensureIndex('items', 'by_key', (await connection.describe('items')).columns);
    assert.match(server.statements.at(-1), /^CREATE INDEX .* \(.shop.\)$/);
  });

  test('a refused row is undone to its savepoint, and the transaction goes on', async (t) => {
    const { dialect, connection, inTransaction, rowsOf, read } = await open(t);
    const type = dialect.typeOf({ name: 'stock', kind: 'integer' }, false);
    await connection.query(`CREATE TABLE ${dialect.quote('items')} (${dialect.quote('stock')} ${type} NOT NULL)`);
    const attempt = (stock) => connection.savepoint(async () => connection.insert('items', await rowsOf({ stock })));

    await inTransaction(async () => {
      await attempt([1]);
      await assert.rejects(attempt([2, null]), (error) => dialect.classify(error) === 'row');
      await attempt([3]);
    });

    assert.deepEqual(await read(), [[1], [3]]);
  });

  test('a twin keeps kinds, defaults and NOT NULL', async (t) => {
    const { dialect, connection, create } = await open(t);
    await create({ tags: 'json' });
    const stock = `${dialect.quote('stock')} ${dialect.typeOf({ kind: 'integer' })} DEFAULT 5 NOT NULL`;
    await connection.query(`ALTER TABLE ${dialect.quote('items')} ADD ${stock}`);
    const model = await connection.describe('items');

    await connection.createLike('twin', model);

    assert.deepEqual((await connection.describe('twin')).columns, model.columns);
    assert.deepEqual([model.columns[1].required, model.columns[1].hasDefault], [true, true]);
  });

  test('an integer column widens with its values', async (t) => {
    const { connection, create, insert, read } = await open(t);
    await create({ price: 'integer' });
    await insert({ price: [5] });
    await connection.widen('items', (await connection.describe('items')).columns[0]);
    await insert({ price: [3.7] });

    assert.equal((await connection.describe('items')).columns[0].kind, 'float');
    assert.deepEqual(await read(), [[5], [3.7]]);
  });

  test('the lock keeps a second writer out from the look at a table until the commit', async (t) => {
    const { server, ...first } = await open(t);
    const writers = [first, await openItems(t, createDialect, server.url)];

    await Promise.all(
      writers.map(({ connection, inTransaction, create, rowsOf }) =>
        inTransaction(async () => {
          if (!(await connection.describe('items'))) await create({ stock: 'integer' });
          const { rows } = await connection.query(`SELECT COUNT(*) FROM ${first.dialect.quote('items')}`);
          await connection.insert('items', await rowsOf({ stock: rows[0] }));
        }),
      ),
    );

    assert.deepEqual(await first.read(), [[0], [1]]);
  });

  test('a connection lost at any step of a write is transient, and the rows land whole or not at all', async (t) => {
    const { server, dialect, create, read, rowsOf } = await open(t);
    await create({ stock: 'integer' });
    const rows = await rowsOf({ stock: [1, 2] });
    let expected = 0;

    for (let step = 1, isCut = true; isCut; step++) {
      const connection = await dialect.connect('write');
      let seen = 0;
      let hasCommitted = false;
      isCut = false;
      server.after = (statement) => {
        hasCommitted ||= statement === 'COMMIT';
        if (++seen !== step) return;
        isCut = true;
        return 'drop';
      };
      const work = () => connection.savepoint(() => connection.insert('items', rows));
      const error = await connection.transaction('items', work).catch((thrown) => thrown);
      server.after = () => {};
      await connection.close();

      if (error) assert.ok(error.transient || dialect.classify(error) === 'transient', error);
      else assert.ok(hasCommitted);
      expected += hasCommitted ? 2 : 0;
      assert.equal((await read()).length, expected);
    }
    assert.ok(expected >= 4, 'one write was cut just after its commit, and one was not cut');
  });

  test('a wrong password is terminal and is not shown', async (t) => {
    const server = await start(t);
    const dialect = await createDialect(server.url.replace('S3cret', 'Wr0ng'));
    await assert.rejects(dialect.connect('write'), (error) => {
      assert.equal(dialect.classify(error), 'terminal');
      assert.match(error.message, /login/i);
      assert.doesNotMatch(dialect.label + error.message, /Wr0ng/);
      return true;
    });
  });
}
