import { setFlagsFromString } from 'node:v8';

/** A run this short ends before its garbage matters. */
const SHORT_RUN_MS = 2500;

/**
 * V8 lets garbage grow to several times the live heap before it collects. Collecting at half again costs a long crawl a
 * few percent of its speed, and saves a quarter of its memory. It holds for the whole process, so the library never sets it.
 */
export function limitHeapGrowth(): void {
  setTimeout(() => setFlagsFromString('--heap-growing-percent=50'), SHORT_RUN_MS).unref();
}
