const WORDS = 'anchor birch café dune été flint glacier heron islet juniper knoll lagoon möwe north otter'.split(' ');

/** Numbers and words that follow from the seed. */
export function madeUp(seed) {
  let state = seed;

  function below(limit) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  }

  return { below, words: (count) => listOf(count, () => WORDS[below(WORDS.length)]).join(' ') };
}

export function listOf(count, make) {
  return Array.from({ length: count }, (_, index) => make(index));
}
