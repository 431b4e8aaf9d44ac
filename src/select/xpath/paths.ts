// The library parses expressions and supplies their operators and functions. Location paths are walked here, as its
// own walk is quadratic in the size of the result and gets the `following` and `preceding` axes wrong.
import { inDocumentOrder, type Node } from '../tree/nodes.ts';
import { AXES, parentOf } from './axes.ts';
import {
  type Context,
  type Expression,
  type LocationStep,
  type PathExpression,
  type Value,
  xpathLibrary,
} from './library.ts';
import { compileNodeTest, elementAt } from './names.ts';
import { nodeSet, nodesOf } from './node-set.ts';

type Step = (sources: readonly Node[], context: Context) => readonly Node[];

/** Gives every path within a parsed expression our way of walking. */
export function adoptPaths(expression: Expression, isXml: boolean): void {
  for (const part of partsOf(expression)) adoptPaths(part, isXml);
  if (expression instanceof xpathLibrary().PathExpr) expression.evaluate = compilePath(expression, isXml);
}

function partsOf(expression: PathExpression): Expression[] {
  const { lhs, rhs, filter, filterPredicates = [], locationPath, arguments: parameters = [] } = expression;
  const predicates = locationPath?.steps.flatMap((step) => step.predicates) ?? [];
  return [lhs, rhs, filter, ...filterPredicates, ...parameters, ...predicates].filter((part) => part !== undefined);
}

function compilePath(path: PathExpression, isXml: boolean): Expression['evaluate'] {
  const { filter, filterPredicates = [], locationPath } = path;
  if (filter !== undefined && filterPredicates.length === 0 && !locationPath)
    return (context) => filter.evaluate(context);

  const steps = compileSteps(locationPath?.steps ?? [], isXml);
  return (context) => {
    let nodes: readonly Node[] = [context.contextNode];
    if (filter !== undefined) nodes = applyPredicates(filterPredicates, nodesOf(filter.evaluate(context)), context);
    else if (locationPath?.absolute) nodes = [elementAt(context.contextNode).tree.document];
    for (const step of steps) nodes = step(nodes, context);
    return nodeSet(nodes);
  };
}

function axisName(step: LocationStep | undefined): string {
  return xpathLibrary().Step.STEPNAMES[step?.axis ?? -1] ?? '';
}

function compileSteps(steps: readonly LocationStep[], isXml: boolean): Step[] {
  const isDoubleSlashBeforeChild = (index: number) =>
    axisName(steps[index]) === 'descendant-or-self' &&
    steps[index]?.nodeTest.type === xpathLibrary().NodeTest.NODE &&
    steps[index].predicates.length === 0 &&
    axisName(steps[index + 1]) === 'child';

  return steps.flatMap((step, index) => {
    if (isDoubleSlashBeforeChild(index)) return [];
    if (isDoubleSlashBeforeChild(index - 1)) return compileDeepChildStep(step, isXml);
    return compileStep(step, axisName(step), isXml);
  });
}

/** `//name` as one pass. Positions still count among the children of each parent. */
function compileDeepChildStep(step: LocationStep, isXml: boolean): Step {
  const descendants = compileStep({ ...step, predicates: [] }, 'descendant', isXml);
  if (step.predicates.length === 0) return descendants;
  return (sources, context) => {
    const families = new Map<Node | null, Node[]>();
    for (const node of descendants(sources, context)) {
      const parent = parentOf(node);
      if (!families.get(parent)?.push(node)) families.set(parent, [node]);
    }
    return inDocumentOrder([...families.values()].flatMap((nodes) => applyPredicates(step.predicates, nodes, context)));
  };
}

function compileStep(step: LocationStep, name: string, isXml: boolean): Step {
  const axis = AXES[name];
  if (axis === undefined) throw new Error(`the ${name} axis is not supported`);
  const test = compileNodeTest(step, name === 'attribute', isXml);
  const { predicates } = step;
  const lastPosition = literalNumber(predicates[0]) ?? Number.POSITIVE_INFINITY;
  const isReverse = /^(?:ancestor|preceding)/.test(name);

  return (allSources, context) => {
    const isPlain = predicates.length === 0;
    // What precedes the last source takes in what precedes the others.
    const sources = isPlain && name === 'preceding' ? allSources.slice(-1) : allSources;
    // On every other axis, a walk that meets an earlier one would only repeat it.
    const seen = isPlain && sources.length > 1 ? new Set<Node>() : undefined;
    const found: Node[] = [];
    for (const source of sources) {
      const candidates: Node[] = [];
      axis(source, (node) => {
        if (!test(node, context)) return true;
        if (seen?.has(node)) return false;
        seen?.add(node);
        return candidates.push(node) < lastPosition;
      });
      for (const node of applyPredicates(predicates, candidates, context)) found.push(node);
    }
    return sources.length > 1 || isReverse ? inDocumentOrder(found) : found;
  };
}

function literalNumber(predicate: PathExpression | undefined): number | undefined {
  const literal = predicate?.filter ?? predicate;
  return literal instanceof xpathLibrary().XNumber ? literal.numberValue() : undefined;
}

function applyPredicates(
  predicates: readonly Expression[],
  candidates: readonly Node[],
  context: Context,
): readonly Node[] {
  const { XNumber } = xpathLibrary();
  let nodes = candidates;
  for (const predicate of predicates) {
    const contextSize = nodes.length;
    nodes = nodes.filter((contextNode, index) => {
      const value = predicate.evaluate({ ...context, contextNode, contextPosition: index + 1, contextSize });
      return value instanceof XNumber ? value.numberValue() === index + 1 : (value as Value).booleanValue();
    });
  }
  return nodes;
}
