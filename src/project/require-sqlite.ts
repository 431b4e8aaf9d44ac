import Database from 'better-sqlite3';
import { messageOf, UsageError } from '../errors.ts';

/** A package manager may have skipped the script that builds SQLite, and another Node version needs another build. */
export function requireSqlite(): void {
  try {
    new Database(':memory:').close();
  } catch (error) {
    const problem = messageOf(error).includes('NODE_MODULE_VERSION')
      ? `was built for another version of Node than ${process.version}`
      : 'is missing or broken, most often because its install script was not allowed to run';
    throw new UsageError(
      `The native part of better-sqlite3, which keeps the journal, ${problem}. Build it:\n` +
        '  npm pkg set --json allowScripts.better-sqlite3=true\n' +
        '  npm rebuild better-sqlite3 --ignore-scripts=false\n' +
        'With pnpm: pnpm approve-builds',
      { cause: error },
    );
  }
}
