// The tree uses the DOM's member names, by which the XPath library reads the text of a node.
import { detach } from '../strings.ts';

export const ELEMENT_NODE = 1;
export const ATTRIBUTE_NODE = 2;
export const TEXT_NODE = 3;
export const COMMENT_NODE = 8;
const DOCUMENT_NODE = 9;

export type Child = Element | Text;
export type Node = Child | Attribute;
export type Decode = (raw: string) => string;

/** Names and values in turn. Of two equal names, the first counts. */
export type Pairs = readonly string[];

export const NO_PAIRS: Pairs = [];

/** One parsed document. */
export class Tree {
  readonly isXml: boolean;
  /** In document order, from the document node on, so that the descendants of an element are one range. */
  readonly elements: Element[] = [];
  readonly document: Element;

  constructor(isXml: boolean) {
    this.isXml = isXml;
    this.document = new Element(this, '#document', NO_PAIRS, 0);
  }
}

/** An element, or the document node above them all. */
export class Element {
  readonly tree: Tree;
  /** Lower case in HTML. */
  readonly nodeName: string;
  readonly pairs: Pairs;
  /** The place among all nodes. */
  readonly order: number;
  /** The place in `tree.elements`. */
  readonly index: number;
  /** The index after the last descendant. */
  end = 0;
  parentNode: Element | null = null;
  previousSibling: Child | null = null;
  nextSibling: Child | null = null;
  firstChild: Child | null = null;
  #childNodes: Child[] | undefined;
  #attributes: Attribute[] | undefined;

  constructor(tree: Tree, name: string, pairs: Pairs, order: number) {
    this.tree = tree;
    this.nodeName = name;
    this.pairs = pairs;
    this.order = order;
    this.index = tree.elements.push(this) - 1;
  }

  get nodeType(): number {
    return this.index === 0 ? DOCUMENT_NODE : ELEMENT_NODE;
  }

  get childNodes(): Child[] {
    if (this.#childNodes === undefined) {
      this.#childNodes = [];
      for (let child = this.firstChild; child !== null; child = child.nextSibling) this.#childNodes.push(child);
    }
    return this.#childNodes;
  }

  get children(): Element[] {
    return this.childNodes.filter(isElement);
  }

  get descendants(): Element[] {
    return this.tree.elements.slice(this.index + 1, this.end);
  }

  get attributes(): Attribute[] {
    if (this.#attributes === undefined) {
      const byName = new Map<string, Attribute>();
      for (let place = 0; place < this.pairs.length; place += 2) {
        const attribute = new Attribute(this, place);
        if (!byName.has(attribute.nodeName)) byName.set(attribute.nodeName, attribute);
      }
      this.#attributes = [...byName.values()];
    }
    return this.#attributes;
  }

  /** The value may point into the page: `detach` it before it goes to a user. */
  attribute(name: string): string | undefined {
    const place = this.#placeOf(name);
    return place < 0 ? undefined : this.pairs[place + 1];
  }

  attributeNode(name: string): Attribute | undefined {
    const place = this.#placeOf(name);
    return place < 0 ? undefined : new Attribute(this, place);
  }

  has(name: string): boolean {
    return this.#placeOf(name) >= 0;
  }

  /** Whether a list such as `class` or `rel` holds that word. */
  hasWord(name: string, word: string): boolean {
    return (
      this.attribute(name)
        ?.split(/[\t\n\f\r ]/)
        .includes(word) ?? false
    );
  }

  /** The nearest element with that name, from this one upwards. */
  closest(name: string): Element | null {
    let element: Element | null = this;
    while (element !== null && element.nodeName !== name) element = element.parentNode;
    return element;
  }

  #placeOf(name: string): number {
    const { pairs } = this;
    for (let place = 0; place < pairs.length; place += 2) {
      if (pairs[place] === name) return place;
    }
    return -1;
  }
}

/** Text or a comment. Its entities are decoded when it is first read. */
export class Text {
  readonly nodeType: typeof TEXT_NODE | typeof COMMENT_NODE;
  readonly order: number;
  parentNode: Element | null = null;
  previousSibling: Child | null = null;
  nextSibling: Child | null = null;
  #value: string;
  #decode: Decode | undefined;

  constructor(nodeType: Text['nodeType'], raw: string, decode: Decode | undefined, order: number) {
    this.nodeType = nodeType;
    this.order = order;
    this.#value = raw;
    this.#decode = decode;
  }

  get nodeValue(): string {
    if (this.#decode !== undefined) {
      this.#value = this.#decode(this.#value);
      this.#decode = undefined;
    }
    return this.#value;
  }

  append(text: string): void {
    this.#value = this.nodeValue + text;
  }
}

export class Attribute {
  readonly ownerElement: Element;
  readonly nodeName: string;
  readonly nodeValue: string;
  /** Between the element and its first child. */
  readonly order: number;

  constructor(owner: Element, place: number) {
    this.ownerElement = owner;
    this.nodeName = owner.pairs[place] as string;
    this.nodeValue = owner.pairs[place + 1] as string;
    this.order = owner.order + (place + 1) / (owner.pairs.length + 1);
  }

  get nodeType(): number {
    return ATTRIBUTE_NODE;
  }
}

function isElement(node: unknown): node is Element {
  return node instanceof Element;
}

export function byOrder(first: Node, second: Node): number {
  return first.order - second.order;
}

/** Sorts in place, and gives the nodes without repeats. */
export function inDocumentOrder<Kind extends Node>(nodes: Kind[]): Kind[] {
  return nodes.sort(byOrder).filter((node, index) => node.order !== nodes[index - 1]?.order);
}

export function attributeRecord(element: Element): Record<string, string> {
  return Object.fromEntries(element.attributes.map(({ nodeName, nodeValue }) => [nodeName, detach(nodeValue)]));
}
