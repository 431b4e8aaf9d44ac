import { spawnSync } from 'node:child_process';
import { needsProgram } from './needs.ts';

export const needsFileSizeLimit = () => needsProgram('prlimit');

/** From now on, a child's writes past this offset of any file fail, as they would on a full disk. */
export function limitFileSize(child, bytes) {
  spawnSync('prlimit', [`--pid=${child.pid}`, `--fsize=${bytes}`]);
}
