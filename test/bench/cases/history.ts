import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { startMariaDb, startPostgres } from '../../support/sql-servers.ts';
import { readSqlite } from '../checks.ts';
import { assertFlatItems, FLAT_QUERY, FLAT_SIZES } from '../flat-items.ts';
import { startNginx } from '../nginx.ts';
import { crawlSpider } from '../programs.ts';
import { changedItem } from '../spiders/flat-item.mjs';
import { timeWithin } from '../targets.ts';
import { mariaDbServer, nginx, postgresServer } from '../tools.ts';

export const history = {
  name: 'history',
  about:
    'Rows a second. The second load of flat items, of which 1% have changed, as an upsert, a history and an incremental upsert.',
  sizes: FLAT_SIZES,
  needs: [nginx],

  async prepare(bench) {
    const origin = await startNginx(bench);
    const engines = [
      { name: 'SQLite', open: sqliteIn },
      { name: 'PostgreSQL', open: onServer(bench, startPostgres), needs: [postgresServer] },
      { name: 'MariaDB', open: onServer(bench, startMariaDb), needs: [mariaDbServer], isSlow: true },
    ];
    const incremental = {
      label: 'SQLite incremental',
      count: bench.size,
      isSlow: true,
      targets: [timeWithin('SQLite upsert')],
      setUp: () => secondLoad(bench, origin, { WRITE_MODE: 'upsert', INCREMENTAL: true }, sqliteIn),
    };
    const byMode = engines.flatMap(({ name, open, ...program }) =>
      ['upsert', 'history'].map((mode) => ({
        ...program,
        label: `${name} ${mode}`,
        count: bench.size,
        targets: mode === 'history' ? [timeWithin(`${name} upsert`, 1.5)] : [],
        setUp: () => secondLoad(bench, origin, { WRITE_MODE: mode }, open),
      })),
    );
    return [...byMode, incremental];
  },
};

function sqliteIn(folder) {
  const path = join(folder, 'items.db');
  return { url: `sqlite:///${path}`, sql: (query) => readSqlite(path, query) };
}

function onServer(bench, start) {
  let server;
  return async () => {
    if (!server) {
      server = await start();
      bench.after(server.stop);
    }
    return server.database();
  };
}

/** The first load is not timed. */
async function secondLoad({ folder: parent, size: count, seed }, origin, own, open) {
  const folder = join(parent, 'first-load');
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  const { url, sql } = await open(folder);
  const args = { origin, count, pages: Math.ceil(count / 1000), seed };
  const settings = { SQL_URL: url, STORAGE_DIR: join(folder, 'storage'), ITEM_KEY: 'id', ...own };
  const [program, ...words] = crawlSpider('flat-items', args, { settings, flags: [] });
  await promisify(execFile)(program, words, { cwd: folder });

  async function check() {
    const isHistory = own.WRITE_MODE === 'history';
    assertFlatItems(
      await sql(isHistory ? `${FLAT_QUERY} WHERE valid_to IS NULL` : FLAT_QUERY),
      count,
      seed,
      changedItem,
    );
    if (isHistory)
      assert.equal([...(await sql('SELECT id FROM items WHERE valid_to IS NOT NULL'))].length, count / 100);
  }
  const changed = { ...settings, FLAT_ITEMS_CHANGED: true };
  return { command: crawlSpider('flat-items', args, { settings: changed, flags: [] }), check };
}
