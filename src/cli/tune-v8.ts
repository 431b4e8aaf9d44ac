import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** Node's own modules come compiled for the default flags, and are compiled anew under any others. By then most are loaded. */
const START_MS = 700;

/** A shorter run ends before much garbage has gathered, and the limit would cost it a fifth of its speed. */
const SHORT_RUN_MS = 8000;

/**
 * Fits V8 to a crawl. Its flags hold for the whole process, so the library never sets them. Gives the function that
 * cancels the steps that are not yet due.
 */
export function tuneV8({ hasThreads }: { hasThreads: boolean }): () => void {
  // One page's tree that outlives a collection can make V8 put every later one straight among the old objects.
  const pretenuring = setTimeout(setFlagsFromString, START_MS, '--no-allocation-site-pretenuring').unref();
  // Threads would each collect more often, and whoever asks for them wants speed.
  const heapGrowth = hasThreads ? undefined : setTimeout(limitHeapGrowth, SHORT_RUN_MS).unref();
  return () => {
    clearTimeout(pretenuring);
    clearTimeout(heapGrowth);
  };
}

/** V8 would let garbage grow to several times the live heap. The limit saves a quarter of the memory for some speed. */
function limitHeapGrowth(): void {
  setFlagsFromString('--heap-growing-percent=30');
  // It takes effect at a collection.
  setFlagsFromString('--expose-gc');
  runInNewContext('gc()');
}
