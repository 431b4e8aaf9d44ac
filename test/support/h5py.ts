// h5py writes the files that the reader's tests read, and is the reference for the values in NASA's.
import { execFileSync, spawnSync } from 'node:child_process';
import { needs } from './needs.ts';

const PYTHON = '/usr/bin/python3';

export function needsH5py() {
  return needs(spawnSync(PYTHON, ['-c', 'import h5py']).status === 0, "Debian's python3-h5py");
}

/** Runs Python with the file open as `f`, and gives what it prints. */
export function h5py(path, mode, code) {
  const opening = 'import sys, json, h5py, numpy as np\nf = h5py.File(sys.argv[1], sys.argv[2])';
  return execFileSync(PYTHON, ['-c', `${opening}\n${code}\nf.close()`, path, mode], {
    encoding: 'utf8',
    maxBuffer: 2 ** 26,
  });
}
