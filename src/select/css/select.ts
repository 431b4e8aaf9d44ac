// Steps run from left to right, each over the elements once. Matching from the right, as css-select does with whole
// selectors, backtracks on deep pages and cannot keep the first step inside the scope.
import { byOrder, Element, inDocumentOrder, type Node, TEXT_NODE } from '../tree/nodes.ts';
import type { Path, Step } from './compile.ts';

/** The nodes that the paths reach from `scope`, in document order. With `firstOnly`, those after the first may be missing. */
export function selectCss(paths: readonly Path[], scope: Element, firstOnly: boolean): Node[] {
  if (paths.length === 1) return selectPath(paths[0] as Path, scope, firstOnly);
  return inDocumentOrder(paths.flatMap((path) => selectPath(path, scope, firstOnly)));
}

function selectPath(path: Path, scope: Element, firstOnly: boolean): Node[] {
  const { steps, takes, attributeName } = path;
  let elements = [scope];
  for (let index = 0; index < steps.length; index++) {
    const isLast = index === steps.length - 1;
    elements = follow(steps[index] as Step, elements, isLast && firstOnly ? path : undefined);
  }
  if (takes === 'element') return elements;

  const nodes: Node[] = [];
  for (const element of elements) {
    if (takes === 'text') {
      for (let child = element.firstChild; child !== null; child = child.nextSibling) {
        if (child.nodeType === TEXT_NODE) nodes.push(child);
      }
    } else {
      const attribute = element.attributeNode(attributeName);
      if (attribute !== undefined) nodes.push(attribute);
    }
  }
  return takes === 'text' && elements.length > 1 ? nodes.sort(byOrder) : nodes;
}

function follow(step: Step, sources: readonly Element[], untilFirstOf: Path | undefined): Element[] {
  switch (step.axis) {
    case 'self':
      return sources.filter((element) => accepts(step, element));
    case 'self-or-descendant':
    case 'descendant':
      return followDown(step, sources, untilFirstOf);
    default:
      return followAcross(step, sources, sources.length === 1 ? untilFirstOf : undefined);
  }
}

function followDown(step: Step, sources: readonly Element[], untilFirstOf: Path | undefined): Element[] {
  const found: Element[] = [];
  const offset = step.axis === 'descendant' ? 1 : 0;
  // The document node, at 0, is never a match.
  let index = 1;
  for (const source of sources) {
    const { elements } = source.tree;
    for (index = Math.max(index, source.index + offset); index < source.end; index++) {
      const element = elements[index] as Element;
      if (!accepts(step, element)) continue;
      found.push(element);
      if (untilFirstOf !== undefined && givesFirst(element, untilFirstOf)) return found;
    }
  }
  return found;
}

/** Whether no later element can give an earlier result than this one does. */
function givesFirst(element: Element, path: Path): boolean {
  if (path.takes === 'text') return element.firstChild?.nodeType === TEXT_NODE;
  return path.takes === 'element' || element.has(path.attributeName);
}

function followAcross(step: Step, sources: readonly Element[], untilFirstOf: Path | undefined): Element[] {
  const found: Element[] = [];
  const finishedParents = new Set<Element | null>();
  for (const source of sources) {
    if (step.axis === 'sibling') {
      if (finishedParents.has(source.parentNode)) continue;
      finishedParents.add(source.parentNode);
    }
    const first = step.axis === 'child' ? source.firstChild : source.nextSibling;
    for (let node = first; node !== null; node = node.nextSibling) {
      if (!(node instanceof Element)) continue;
      if (accepts(step, node)) {
        found.push(node);
        if (untilFirstOf !== undefined && givesFirst(node, untilFirstOf)) break;
      }
      if (step.axis === 'adjacent') break;
    }
  }
  return found.sort(byOrder);
}

function accepts(step: Step, element: Element): boolean {
  if (step.name !== undefined && step.name !== element.nodeName) return false;
  if (step.attribute !== undefined) {
    const value = element.attribute(step.attribute);
    if (value === undefined || value.length < step.valuePart.length || !value.includes(step.valuePart)) return false;
  }
  return step.matches === undefined || step.matches(element);
}
