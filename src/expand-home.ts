import { homedir } from 'node:os';

/** Expands a leading `~`, which no shell has done for a path from a settings file or in quotes. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=[/\\]|$)/, homedir);
}
