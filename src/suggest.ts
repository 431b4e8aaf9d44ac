import { distance } from 'fastest-levenshtein';

/** The known name that `given` is most likely a slip of, if any. Letter case is ignored. */
export function nearestName(given: string, known: Iterable<string>): string | undefined {
  let nearest: string | undefined;
  let limit = given.length < 5 ? 1 : 2;
  for (const name of known) {
    const edits = editsBetween(given.toLowerCase(), name.toLowerCase());
    if (edits <= limit) {
      nearest = name;
      limit = edits - 1;
    }
  }
  return nearest;
}

/** A sentence to append to an error, or nothing when no name is near. */
export function didYouMean(given: string, known: Iterable<string>): string {
  const nearest = nearestName(given, known);
  return nearest === undefined ? '' : ` Did you mean ${nearest}?`;
}

/** Two swapped letters are one slip of the fingers. */
function editsBetween(first: string, second: string): number {
  const edits = distance(first, second);
  return edits === 2 && [...first].sort().join() === [...second].sort().join() ? 1 : edits;
}
