import { didYouMean } from '../suggest.ts';

/** Spiders run without a type check, and a misspelt option would quietly select something else. */
export function refuseUnknownOptions(owner: string, options: object, known: readonly string[]): void {
  if (typeof options !== 'object' || options instanceof RegExp) {
    throw new TypeError(`${owner} takes an object of options (${known.join(', ')}), got ${options}.`);
  }
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const advice = didYouMean(unknown, known) || ` It takes ${known.join(', ')}.`;
    throw new TypeError(`${owner} has no option ${unknown}.${advice}`);
  }
}
