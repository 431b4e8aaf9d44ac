import { createRequire } from 'node:module';

/** Loads Crawlee without the signal listeners that come with it. They clean up lock files, of which we make none. */
export function loadCrawlee(): typeof import('@crawlee/basic') {
  const before = new Set(heardSignals().flatMap((signal) => process.listeners(signal)));
  // The barrel `crawlee` takes three times as long to load, and the ESM wrapper adds a scan of every export.
  const crawlee = createRequire(import.meta.url)('@crawlee/basic');
  for (const signal of heardSignals()) {
    for (const listener of process.listeners(signal)) if (!before.has(listener)) process.off(signal, listener);
  }
  return crawlee;
}

function heardSignals(): NodeJS.Signals[] {
  return process.eventNames().filter((name) => String(name).startsWith('SIG')) as NodeJS.Signals[];
}
