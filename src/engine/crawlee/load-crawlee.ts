import { createRequire } from 'node:module';

/**
 * Loads Crawlee without the signal listeners that come with it. They clean up lock files, of which we make none.
 * Removing them afterwards would not do, as Node then no longer ignores SIGXFSZ.
 */
export function loadCrawlee(): typeof import('@crawlee/basic') {
  const listen = process.on;
  process.on = (event: string | symbol, listener: (...parameters: never[]) => void) =>
    String(event).startsWith('SIG') ? process : Reflect.apply(listen, process, [event, listener]);
  try {
    // The barrel `crawlee` takes three times as long to load, and the ESM wrapper adds a scan of every export.
    return createRequire(import.meta.url)('@crawlee/basic');
  } finally {
    process.on = listen;
  }
}
