import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

/** A library that is loaded at its first use, for callers that are synchronous and so cannot `await import`. */
export function lazyLibrary<Library>(name: string): () => Library {
  let library: Library | undefined;
  return () => {
    library ??= require(name) as Library;
    return library;
  };
}
