import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The folder that crawlpipe is installed in. */
export const PACKAGE_DIR = fileURLToPath(new URL('..', import.meta.url));

/** The package's main module. The build keeps this file's code beside it. */
export const INDEX_URL = new URL('./index.js', import.meta.url).href;

export const VERSION: string = JSON.parse(readFileSync(join(PACKAGE_DIR, 'package.json'), 'utf8')).version;
