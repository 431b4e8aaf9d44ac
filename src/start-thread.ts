import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Worker, type WorkerOptions } from 'node:worker_threads';
import { PACKAGE_DIR } from './version.ts';

/** Starts a thread on one of the build's entry points, named by its path under `src` without the extension. */
export function startThread(entryPoint: string, options: WorkerOptions): Worker {
  const url = pathToFileURL(join(PACKAGE_DIR, 'dist', `${entryPoint}.js`));
  // A thread inherits Node's options, and some of them, such as --input-type, forbid starting from a file.
  return new Worker(`import(${JSON.stringify(url)})`, { ...options, eval: true });
}
