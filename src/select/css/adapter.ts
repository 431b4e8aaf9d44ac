import type { Options } from 'css-select';
import { lazyLibrary } from '../../lazy-library.ts';
import { memoize } from '../memoize.ts';
import { type Child, COMMENT_NODE, Element } from '../tree/nodes.ts';
import { textContent } from '../tree/walk.ts';

const nthCheck = lazyLibrary<typeof import('nth-check')>('nth-check');
const compileFormula = memoize((formula) => nthCheck().default(formula));

type Counting = 'child' | 'last-child' | 'of-type' | 'last-of-type';

/** Counted once for all the children of a parent; the library counts anew for each, which is quadratic. */
const positions = new WeakMap<Element, Record<Counting, number>>();

function countPositions(parent: Element): void {
  const { children } = parent;
  const totals = new Map<string, number>();
  const ofType = children.map(({ nodeName }) => {
    const earlier = totals.get(nodeName) ?? 0;
    totals.set(nodeName, earlier + 1);
    return earlier;
  });
  children.forEach((child, index) => {
    const typeIndex = ofType[index] as number;
    positions.set(child, {
      child: index,
      'last-child': children.length - 1 - index,
      'of-type': typeIndex,
      'last-of-type': (totals.get(child.nodeName) as number) - 1 - typeIndex,
    });
  });
}

function nth(counting: Counting) {
  return (element: Element, formula?: string | null): boolean => {
    if (!positions.has(element)) countPositions(element.parentNode as Element);
    return compileFormula(formula ?? '')(positions.get(element)?.[counting] as number);
  };
}

function previousElement(node: Child): Element | null {
  let sibling = node.previousSibling;
  while (sibling !== null && !(sibling instanceof Element)) sibling = sibling.previousSibling;
  return sibling;
}

/** How css-select reads our tree. */
export const CSS_SELECT_OPTIONS: Options<Child, Element> = {
  adapter: {
    isTag: (node): node is Element => node instanceof Element && node.index > 0,
    getAttributeValue: (element, name) => element.attribute(name),
    hasAttrib: (element, name) => element.has(name),
    getName: (element) => element.nodeName,
    getChildren: (node) => (node instanceof Element ? node.childNodes : []),
    getParent: (element) => element.parentNode,
    getSiblings: (node) => node.parentNode?.childNodes ?? [node],
    prevElementSibling: previousElement,
    getText: textContent,
    removeSubsets: (nodes) => nodes,
  },
  pseudos: {
    // The library lets white space pass for empty, which browsers do not.
    empty: (element) => element.childNodes.every((child) => child.nodeType === COMMENT_NODE),
    'nth-child': nth('child'),
    'nth-last-child': nth('last-child'),
    'nth-of-type': nth('of-type'),
    'nth-last-of-type': nth('last-of-type'),
    'first-of-type': ':nth-of-type(1)',
    'last-of-type': ':nth-last-of-type(1)',
    'only-of-type': ':nth-of-type(1):nth-last-of-type(1)',
  },
};
