export type OneOrMany<Value> = Value | readonly Value[];

/** A regular expression, or its source. It may match anywhere. */
export type Pattern = RegExp | string;

export function listOf<Value>(values: OneOrMany<Value> | undefined): readonly Value[] {
  return values === undefined ? [] : ([values].flat() as Value[]);
}

/** A test for whether any of the patterns matches. */
export function anyOf(patterns: OneOrMany<Pattern> | undefined): (text: string) => boolean {
  const expressions = listOf(patterns).map((pattern) => new RegExp(pattern));
  // Unlike test(), search() keeps no position between calls for a pattern with the g flag.
  return (text) => expressions.some((expression) => text.search(expression) >= 0);
}
