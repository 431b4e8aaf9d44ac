import { relative } from 'node:path';

/** A path from the working folder if it lies inside it, as that reads better in messages. */
export function shortPath(path: string): string {
  const short = relative('', path);
  return short.startsWith('..') ? path : short;
}
