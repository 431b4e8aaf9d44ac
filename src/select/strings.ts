/** V8 copies substrings shorter than this; longer ones point into their parent. */
const SHORTEST_SLICE = 13;

/** A copy that does not keep the page it was cut from in memory. */
export function detach(text: string): string {
  return text.length < SHORTEST_SLICE ? text : ` ${text}`.slice(1);
}

/** V8's single copy of a name, which compares by address. */
export function intern(name: string): string {
  return Object.keys({ [name]: true })[0] as string;
}

/** Each run of white space, no-break spaces too, as one space, and none at the ends. */
export function squeeze(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}
