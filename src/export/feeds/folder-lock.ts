import { mkdirSync, rmdirSync, statSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';

const POLL_MS = 15;

/**
 * Runs `work` while no other job works in `folder`, which exists only while it holds something. Node has no file
 * locks of its own. SQLite's are the system's, so they end with a killed process.
 */
export async function withFolderLock<Result>(folder: string, work: () => Promise<Result>): Promise<Result> {
  const path = join(folder, 'lock');
  let lock = tryLock(folder, path);
  while (lock === undefined) {
    await sleep(POLL_MS);
    lock = tryLock(folder, path);
  }
  try {
    return await work();
  } finally {
    try {
      unlinkSync(path);
      rmdirSync(folder);
    } catch {
      // The folder holds waiting rows or the next job's lock.
    }
    lock.close();
  }
}

function tryLock(folder: string, path: string): Database.Database | undefined {
  let lock: Database.Database | undefined;
  try {
    mkdirSync(folder, { recursive: true });
    if (identityOf(path) === undefined) new Database(path).close();
    const identity = identityOf(path);
    lock = new Database(path, { timeout: 0 });
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    // The last holder removes the file, and a lock on a removed file keeps nobody out.
    if (identity !== undefined && identity === identityOf(path)) return lock;
  } catch (error) {
    if (!isContention(error, folder)) {
      lock?.close();
      throw error;
    }
  }
  lock?.close();
  return undefined;
}

function isContention(error: unknown, folder: string): boolean {
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (code === 'SQLITE_BUSY') return true;
  return syscall === undefined && identityOf(folder) === undefined;
}

function identityOf(path: string): string | undefined {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.birthtimeNs}`;
}
