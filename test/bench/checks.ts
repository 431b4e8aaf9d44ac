import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { OUTPUT } from './programs.ts';

export function readJsonLines(path) {
  return readFileSync(path, 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** The rows of a query, one at a time. */
export function* readSqlite(path, query) {
  const database = new Database(path, { fileMustExist: true });
  try {
    yield* database.prepare(query).iterate();
  } finally {
    database.close();
  }
}

/** Throws unless the items are the expected ones, each as often as expected, in any order. */
export function assertSameItems(items, expected) {
  const owed = new Map();
  for (const item of expected) {
    const key = JSON.stringify(item);
    owed.set(key, (owed.get(key) ?? 0) + 1);
  }
  if (owed.size === 0) throw new Error('The case expects no items, so it would prove nothing.');

  for (const item of items) {
    const key = JSON.stringify(item);
    if (!owed.get(key)) throw new Error(`${owed.has(key) ? 'A repeated' : 'A wrong'} item: ${key.slice(0, 400)}`);
    owed.set(key, owed.get(key) - 1);
  }
  for (const [key, count] of owed) {
    if (count > 0) throw new Error(`A missing item: ${key.slice(0, 400)}`);
  }
}

/** The check of a crawler's output file. */
export function outputIs(expected) {
  return ({ folder }) => assertSameItems(readJsonLines(join(folder, OUTPUT)), expected);
}
