import { existsSync, lstat, realpath, stat, statSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { GlobOptions } from 'tinyglobby';
import { messageOf, UsageError } from '../../errors.ts';
import { expandHome } from '../../expand-home.ts';

const OTHER_SCHEME = /^[a-z][a-z\d+.-]+:\/\//i;
const HOST_NAME = /^(?:localhost|(?:[a-z\d-]+\.)+[a-z\d]{1,63})(?::\d+)?(?:[/?]|$)/i;

type Done = (error: Error | null, result?: unknown) => void;

/** The glob would pass over a link that leads nowhere. Listed as a file, it fails by name when it is read. */
const KEEPING_BROKEN_LINKS = {
  realpath: (path: string, done: Done) => realpath(path, (error, target) => done(null, error ? path : target)),
  stat: (path: string, done: Done) => stat(path, (error, stats) => (error ? lstat(path, done) : done(null, stats))),
} as GlobOptions['fs'];

/**
 * The `file:` URLs, sorted, of a path, a `file:` URL, a glob, or a folder with all that is below it.
 * Hidden files are left out unless the path or the glob names them.
 */
export async function localUrls(pathOrGlob: string): Promise<string[]> {
  const path = absolutePath(pathOrGlob);
  const paths = existsSync(path) && !isFolder(path) ? [path] : await matchingFiles(path);
  if (paths.length === 0) throw new UsageError(describeNoMatch(pathOrGlob, path));
  return paths.sort().map((match) => pathToFileURL(match).href);
}

function absolutePath(given: string): string {
  if (given.trim() === '') throw new UsageError('A start request needs a URL or a path, got empty text.');
  if (/^file:/i.test(given)) return pathOfUrl(given);
  if (OTHER_SCHEME.test(given)) {
    throw new UsageError(
      `Cannot start from ${given}. Expected an http, https or file URL, a path, a folder or a glob.`,
    );
  }
  const path = expandHome(given);
  return resolve(existsSync(path) ? path : path.replaceAll('\\', '/'));
}

function pathOfUrl(url: string): string {
  try {
    return fileURLToPath(url);
  } catch (error) {
    throw new UsageError(`Cannot start from ${url}: ${messageOf(error)}. Write file:///folder/name, or just the path.`);
  }
}

async function matchingFiles(path: string): Promise<string[]> {
  const { glob } = await import('tinyglobby');
  // Folders that exist are taken literally, so that a name such as "data (1)" is not read as a pattern.
  const folder = nearestFolder(path);
  const pattern = relative(folder, path).replaceAll('\\', '/') || '**';
  return glob(pattern, { cwd: folder, absolute: true, expandDirectories: false, fs: KEEPING_BROKEN_LINKS });
}

function nearestFolder(path: string): string {
  return isFolder(path) || dirname(path) === path ? path : nearestFolder(dirname(path));
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

function describeNoMatch(given: string, path: string): string {
  if (isFolder(path)) return `The folder ${path} has no files.`;
  const hint = HOST_NAME.test(given) ? ` If it is a web address, write https://${given}` : '';
  return `No file matches ${given} (looked for ${path}).${hint}`;
}
