import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './needs.ts';

/** A page's fenced blocks. `file` is set for one whose first line is a comment with a path. */
export function blocksOf(page) {
  const text = readFileSync(join(ROOT, page), 'utf8');
  return [...text.matchAll(/^ *```(\w*)\n(.*?)^ *```$/gms)].map(({ 1: language, 2: code, index }) => ({
    language,
    code,
    line: text.slice(0, index).split('\n').length,
    file: /^\s*\/\/ ([\w/-]+\.ts)\b/.exec(code)?.[1],
  }));
}
