import { existsSync, mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import Database from 'better-sqlite3';
import { UsageError } from '../../../errors.ts';
import { expandHome } from '../../../expand-home.ts';
import type { SqlDialect } from '../dialect.ts';
import { doubleQuote, limitClause, singleQuote } from '../standard-sql.ts';
import { classify, SqliteConnection } from './sqlite-connection.ts';
import { CAPABILITIES, typeOf } from './sqlite-types.ts';

export async function createSqliteDialect(url: string): Promise<SqlDialect> {
  // As in SQLAlchemy, `sqlite:///items.db` is relative and `sqlite:////data/items.db` is absolute.
  const path = url.replace(/^[^:]+:(\/\/\/?)?/, '');
  if (path === '' || path === ':memory:') {
    throw new UsageError('SQL_URL names no file, so the items would be lost. Write it as sqlite:storage/items.db.');
  }
  const file = resolve(expandHome(path));

  return {
    label: `SQLite ${path}`,
    secrets: [],
    parentsQuery: 'SELECT "table" FROM pragma_foreign_key_list(?)',
    capabilities: CAPABILITIES,
    reservedTables: /^sqlite_/i,
    quote: doubleQuote,
    literal: singleQuote,
    placeholder: () => '?',
    typeOf,
    limit: limitClause,
    classify,
    async connect(access) {
      if (access === 'read') return new SqliteConnection(new Database(existsSync(file) ? file : ':memory:'));
      mkdirSync(dirname(file), { recursive: true });
      // Larger pages mean fewer writes. A file that has tables keeps its own size.
      return new SqliteConnection(new Database(file).exec('PRAGMA page_size = 16384'));
    },
  };
}
