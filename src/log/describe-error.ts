import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { messageOf, UsageError } from '../errors.ts';
import { PACKAGE_DIR } from '../version.ts';

const FRAME = /^\s+at (?:.*\()?(?:async )?((?:file:\/\/|\/|[A-Z]:[\\/]).+?):(\d+):\d+\)?$/gm;

const FRAMEWORK_DIRS = [join(PACKAGE_DIR, 'dist'), join(PACKAGE_DIR, 'src'), join(PACKAGE_DIR, 'bin')];

/** An error from users' code, with the file and line of their own nearest frame. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error) || error instanceof UsageError) return messageOf(error);
  const text = error.name === 'Error' ? error.message : `${error.name}: ${error.message}`;
  for (const [, location = '', line] of error.stack?.matchAll(FRAME) ?? []) {
    const file = location.startsWith('file:') ? fileURLToPath(location) : location;
    if (!file.includes('node_modules') && !FRAMEWORK_DIRS.some((dir) => file.startsWith(dir))) {
      return `${text} (at ${relative('', file)}:${line})`;
    }
  }
  return text;
}
