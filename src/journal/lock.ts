import Database from 'better-sqlite3';
import { UsageError } from '../errors.ts';

/**
 * Takes a job's lock and gives the function that frees it. It is SQLite's lock on an empty file, which the operating
 * system frees when its process dies, so there is never a stale one.
 */
export function lockJob(path: string): () => void {
  const database = new Database(path, { timeout: 0 });
  try {
    database.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return () => database.close();
  } catch (error) {
    database.close();
    if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error;
    throw new UsageError(
      `This job is already running in another process, which holds ${path}. Wait for it, or stop it.`,
    );
  }
}
