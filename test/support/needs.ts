// Options for `test` and `describe` that skip, with the reason, when something is missing. In CI they throw instead.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export function needs(isPresent, what) {
  if (isPresent) return {};
  if (process.env.CI) throw new Error(`CI needs ${what}.`);
  return { skip: `needs ${what}` };
}

/** A path under the folder of public test files. */
export function shared(...parts) {
  return join(ROOT, '..', 'shared', ...parts);
}

export function needsShared() {
  return needs(existsSync(shared('data')), 'the public test files in ../shared');
}

/** The path of a program on PATH, in /usr/sbin or in one of `folders`. */
export function findProgram(name, folders = []) {
  return [...process.env.PATH.split(delimiter), '/usr/sbin', ...folders]
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

export function needsProgram(name, folders = []) {
  return needs(findProgram(name, folders), `the program ${name}`);
}
