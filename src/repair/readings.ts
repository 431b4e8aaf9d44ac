// The values that a spider took from what its selectors found.
import { compact, holds, PageText } from '../extract/learn/page-text.ts';
import { isElement, numbersIn, textOf } from '../extract/learn/places.ts';
import { priceIn } from '../extract/price/parse-price.ts';
import type { Match } from '../select/selection.ts';
import type { Element } from '../select/tree/nodes.ts';
import { type Call, TEXT } from './trace.ts';

export interface Reading {
  readonly match: Match;
  readonly value: string;
}

const MAX_TEXTS = 40;
const MAX_NUMBER_TEXT = 40;

const attributeTexts = new WeakMap<Element, string>();

export function takenBy({ matches, places, takesAll }: Call): Match[] {
  return takesAll ? [...matches] : [...places].flatMap((place) => matches.at(place) ?? []);
}

/** What was read of an element: its text or some attributes. A link that is followed shows only in having an address. */
export function viewsOf(call: Call, element: Element): string[] {
  const views = [...(call.reads.get(element) ?? [])];
  if (views.length > 0 || call.children.length > 0) return views;
  return element.has('href') ? ['href'] : [];
}

export function valueOfMatch(match: Match, view: string): string {
  if (!isElement(match)) return typeof match === 'string' ? match : match.nodeValue;
  return view === TEXT ? textOf(match) : (match.attribute(view) ?? '');
}

/** The values by which a match can be known on another day: all that was read from it, and from within it. */
export function readingsUnder(call: Call, match: Match): Reading[] {
  if (!isElement(match)) return [{ match, value: valueOfMatch(match, TEXT) }].filter(isFilled);
  const own = viewsOf(call, match).map((view) => ({ match, value: valueOfMatch(match, view) }));
  const inner = childrenAt(call, match)
    .flatMap((child) => takenBy(child).flatMap((taken) => readingsUnder(child, taken)))
    .filter((reading) => typeof reading.match === 'string' || holds(match, reading.match));
  if (own.length > 0 || call.children.length > 0) return [...own, ...inner].filter(isFilled);
  // It was handed to code that reads the tree itself, as `table()` does.
  const texts = PageText.of(match).textsIn(match).slice(0, MAX_TEXTS);
  return texts.map((text) => ({ match: text, value: text.nodeValue }));
}

const childrenByScope = new WeakMap<Call, Map<Match, Call[]>>();

function childrenAt(call: Call, match: Match): Call[] {
  let byScope = childrenByScope.get(call);
  if (byScope === undefined) {
    byScope = new Map();
    for (const child of call.children) {
      for (const scope of child.scope) byScope.set(scope, [...(byScope.get(scope) ?? []), child]);
    }
    childrenByScope.set(call, byScope);
  }
  return byScope.get(match) ?? [];
}

/** Whether a value stands anywhere in an element's text or attributes. */
export function shows(element: Element, value: string): boolean {
  const page = PageText.of(element);
  const wanted = compact(value);
  if (page.textOf(element).includes(wanted)) return true;
  if (!attributeTexts.has(element)) {
    attributeTexts.set(element, compact(['', ...page.attributesIn(element).map(({ text }) => text), ''].join('\0')));
  }
  return (attributeTexts.get(element) as string).includes(wanted);
}

/** The one number of a short text, such as a price with its label. */
export function soleNumberIn(text: string): number | undefined {
  const isShort = compact(text).length <= MAX_NUMBER_TEXT && !/^\S*\/\S*$|\p{L}-?\d|\d\p{L}{3}/u.test(text.trim());
  const parts = isShort ? text.match(/\d+(?:[.,]\d+)*/g) : null;
  if (parts === null) return undefined;
  const amount = priceIn(text, {})?.amount;
  if (parts.length === 1) return amount ?? numbersIn(text)[0];
  // A price may be written in parts, as `$4^50`, `4€50` and `1 299 €` are. It then uses every digit of the text.
  const spellings = amount === undefined ? [] : [String(amount), amount.toFixed(2)];
  return spellings.map(digitsOf).includes(digitsOf(text)) ? amount : undefined;
}

function digitsOf(text: string): string {
  return text.replace(/\D/g, '');
}

function isFilled({ value }: Reading): boolean {
  return compact(value) !== '';
}
