import { type Child, COMMENT_NODE, type Decode, Element, type Pairs, TEXT_NODE, Text, Tree } from './nodes.ts';

const MAX_NESTING_DEPTH = 2048;

export function checkDepth(depth: number): void {
  if (depth > MAX_NESTING_DEPTH) {
    throw new RangeError(
      `The document's elements pass the nesting depth limit of ${MAX_NESTING_DEPTH}. Read it through response.text.`,
    );
  }
}

/** Builds a tree from start to end. */
export class TreeWriter {
  readonly #tree: Tree;
  #current: Element;
  #lastChild: Child | null = null;
  #nodeCount = 1;
  #depth = 0;

  constructor(isXml: boolean) {
    this.#tree = new Tree(isXml);
    this.#current = this.#tree.document;
  }

  /** The innermost open element. */
  get current(): Element {
    return this.#current;
  }

  open(name: string, pairs: Pairs): void {
    checkDepth(++this.#depth);
    const element = new Element(this.#tree, name, pairs, this.#nodeCount++);
    this.#append(element);
    this.#current = element;
    this.#lastChild = null;
  }

  close(): void {
    const element = this.#current;
    element.end = this.#tree.elements.length;
    this.#current = element.parentNode as Element;
    this.#lastChild = element;
    this.#depth--;
  }

  text(raw: string, decode?: Decode): void {
    const last = this.#lastChild;
    if (last instanceof Text && last.nodeType === TEXT_NODE) {
      last.append(decode ? decode(raw) : raw);
    } else if (raw.length > 0) {
      this.#append(new Text(TEXT_NODE, raw, decode, this.#nodeCount++));
    }
  }

  comment(text: string): void {
    this.#append(new Text(COMMENT_NODE, text, undefined, this.#nodeCount++));
  }

  finish(): Tree {
    while (this.#depth >= 0) this.close();
    return this.#tree;
  }

  #append(node: Child): void {
    const last = this.#lastChild;
    node.parentNode = this.#current;
    node.previousSibling = last;
    if (last === null) this.#current.firstChild = node;
    else last.nextSibling = node;
    this.#lastChild = node;
  }
}
