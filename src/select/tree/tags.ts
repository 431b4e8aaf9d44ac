// The groups of elements that the tree construction rules name: https://html.spec.whatwg.org/#tree-construction
import { intern } from '../strings.ts';

export const VOID = 1 << 0;
export const SPECIAL = 1 << 1;
export const FORMATTING = 1 << 2;
export const CLOSES_PARAGRAPH = 1 << 3;
export const HEADING = 1 << 4;
/** An end tag does not reach past one of these. */
export const SCOPE = 1 << 5;
export const BUTTON = 1 << 6;
export const LIST = 1 << 7;
export const HEAD_CONTENT = 1 << 8;
/** Holds text in which `&` and `<` mean nothing. */
export const RAW_TEXT = 1 << 9;
export const TABLE = 1 << 10;
export const TABLE_SECTION = 1 << 11;
export const TABLE_PART = 1 << 12;
/** Holds only other parts of a table. */
export const TABLE_FRAME = 1 << 13;
export const CELL = 1 << 14;
export const EMBEDDED = 1 << 15;
/** Has a rule of its own for its start tag. */
export const OWN_RULE = 1 << 16;
/** Its start tag ends an open `<svg>`. */
export const ENDS_SVG = 1 << 17;
/** A browser starts a new line, or cell, for it. */
export const BREAKS_TEXT = 1 << 18;

const HEADINGS = 'h1 h2 h3 h4 h5 h6';
const BLOCKS = `address article aside blockquote center details dir div dl fieldset figcaption figure footer header
  hgroup main menu nav ol p section summary ul pre listing form li dd dt hr xmp ${HEADINGS}`;
const VOIDS = 'area base basefont bgsound br col embed hr img input keygen link meta param source track wbr';
const RAW_TEXTS = 'script style xmp iframe noembed noframes';
const TABLE_PARTS = 'caption col colgroup tbody td tfoot th thead tr';

const GROUPS: readonly (readonly [number, string])[] = [
  [VOID, VOIDS],
  [
    SPECIAL,
    `${BLOCKS} ${VOIDS} ${RAW_TEXTS} ${TABLE_PARTS} applet body button head html marquee noscript object select table
    textarea title`,
  ],
  [FORMATTING, 'a b big code em font i nobr s small strike strong tt u'],
  [CLOSES_PARAGRAPH, `${BLOCKS} dialog search`],
  [HEADING, HEADINGS],
  [SCOPE, 'applet caption html table td th marquee object'],
  [BUTTON, 'button'],
  [LIST, 'ol ul'],
  [HEAD_CONTENT, 'base basefont bgsound link meta title noscript noframes style script'],
  [RAW_TEXT, RAW_TEXTS],
  [TABLE, 'table'],
  [TABLE_SECTION, 'tbody thead tfoot'],
  [TABLE_PART, TABLE_PARTS],
  [TABLE_FRAME, 'table tbody thead tfoot tr colgroup'],
  [CELL, 'td th caption'],
  [EMBEDDED, 'applet marquee object'],
  [
    OWN_RULE,
    `a nobr button li dd dt form table option optgroup select svg rb rp rt rtc html head body frame frameset template
    math plaintext image`,
  ],
  [
    ENDS_SVG,
    `b big blockquote body br center code dd div dl dt em embed font head hr i img li listing menu meta nobr ol p pre
    ruby s small span strong strike sub sup table tt u ul var ${HEADINGS}`,
  ],
  [BREAKS_TEXT, `${BLOCKS} ${TABLE_PARTS} table br dialog search legend option title`],
];

const FLAGS = new Map<string, number>();
for (const [flag, names] of GROUPS) {
  for (const name of names.split(/\s+/)) FLAGS.set(name, flagsOf(name) | flag);
}

export function flagsOf(name: string): number {
  return FLAGS.get(name) ?? 0;
}

/** The name of an element or attribute. */
export interface Tag {
  /** As the page spells it. */
  readonly spelling: string;
  /** In lower case. */
  readonly name: string;
  readonly flags: number;
}

export function tagOf(spelling: string): Tag {
  const name = intern(spelling.replace(/[A-Z]/g, (letter) => letter.toLowerCase()));
  return { spelling: intern(spelling), name, flags: flagsOf(name) };
}

const SLOTS = 4096;
const recentTags: Tag[] = new Array(SLOTS).fill(tagOf(''));

/** The name at a place in the source. One that was seen before is found without making a string. */
export function tagAt(source: string, start: number, end: number): Tag {
  const length = end - start;
  const hash = source.charCodeAt(start) * 961 + source.charCodeAt(start + (length >> 1)) * 31;
  const slot = (hash + source.charCodeAt(end - 1) + length * 157) % SLOTS;
  const recent = recentTags[slot] as Tag;
  const { spelling } = recent;
  if (spelling.length === length) {
    let same = 0;
    while (same < length && spelling.charCodeAt(same) === source.charCodeAt(start + same)) same++;
    if (same === length) return recent;
  }
  const tag = tagOf(source.slice(start, end));
  recentTags[slot] = tag;
  return tag;
}
