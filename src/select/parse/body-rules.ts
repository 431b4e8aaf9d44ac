// https://html.spec.whatwg.org/#parsing-main-inbody, with the modes for tables, select and SVG.
import { NO_PAIRS, type Pairs } from '../tree/nodes.ts';
import * as Is from '../tree/tags.ts';
import { type Tag, tagOf } from '../tree/tags.ts';
import { NEEDS_FULL_PARSER, type OpenElements } from './open-elements.ts';

const BR = tagOf('br');
const COLGROUP = tagOf('colgroup');
const TBODY = tagOf('tbody');
const TR = tagOf('tr');

const HTML_IN_SVG = new Set(['foreignobject', 'desc', 'title']);
const PASSED_BY_LIST_ITEMS = new Set(['address', 'div', 'p']);

/** Where the tags inside `<body>` go. */
export class BodyRules {
  /** Undefined for a doctype that takes the standard's long list to tell. */
  isQuirksMode: boolean | undefined = true;
  /** The depth of the open `<svg>`, or 0. */
  svgDepth = 0;
  readonly #open: OpenElements;
  #isInForm = false;
  #isInSelect = false;

  constructor(open: OpenElements) {
    this.#open = open;
  }

  startTag(tag: Tag, pairs: Pairs, isSelfClosing: boolean): void {
    const open = this.#open;
    const { flags } = tag;
    if (this.svgDepth > 0 || tag.name === 'svg') {
      this.#startInSvg(tag, pairs, isSelfClosing);
      return;
    }
    if (this.#isInSelect && tag.name !== 'option' && tag.name !== 'optgroup') throw NEEDS_FULL_PARSER;

    if (flags & Is.TABLE_PART) {
      if (!this.#makeRoomInTable(tag)) return;
    } else {
      if (open.current.flags & Is.TABLE_FRAME) throw NEEDS_FULL_PARSER;
      if (flags & Is.OWN_RULE && !this.#applyOwnRule(tag, pairs)) return;
      if (flags & Is.CLOSES_PARAGRAPH) open.close(this.#paragraphDepth());
      if (flags & open.current.flags & Is.HEADING) open.pop();
    }
    open.push(tag, pairs);
    if (flags & Is.VOID) open.pop();
  }

  endTag(tag: Tag): void {
    const open = this.#open;
    const { name } = tag;
    if (this.svgDepth > 0) {
      this.#endInSvg(name);
    } else if (name === open.current.name && name !== 'body') {
      if (name === 'form') this.#endForm();
      if (name === 'select') this.#isInSelect = false;
      open.pop();
    } else if (this.#isInSelect) {
      if (name !== 'select') throw NEEDS_FULL_PARSER;
      open.close(open.find(name, 0));
      this.#isInSelect = false;
    } else {
      this.#endOutOfTurn(tag);
    }
  }

  #endOutOfTurn(tag: Tag): void {
    const open = this.#open;
    const { name, flags } = tag;
    if (open.current.name === 'colgroup' && name !== 'table') throw NEEDS_FULL_PARSER;
    if (name === 'body' || name === 'html') return;

    if (flags & (Is.TABLE | Is.TABLE_PART)) {
      open.close(open.find(name, Is.TABLE));
    } else if (name === 'br') {
      this.startTag(BR, NO_PAIRS, false);
    } else if (name === 'p') {
      if (this.#paragraphDepth() === 0) this.startTag(tag, NO_PAIRS, false);
      open.close(this.#paragraphDepth());
    } else if (name === 'form') {
      if (open.find(name, 0) > 0) throw NEEDS_FULL_PARSER;
      this.#isInForm = false;
    } else if (flags & Is.HEADING) {
      open.close(open.findAny(Is.HEADING, Is.SCOPE));
    } else if (flags & (Is.CLOSES_PARAGRAPH | Is.BUTTON | Is.EMBEDDED)) {
      open.close(open.find(name, name === 'li' ? Is.SCOPE | Is.LIST : Is.SCOPE));
    } else {
      const depth = open.find(name, Is.SPECIAL);
      if (depth === 0 && flags & Is.FORMATTING) this.#refuseIfOpen(name);
      open.close(depth);
    }
  }

  #endForm(): void {
    if (!this.#isInForm) throw NEEDS_FULL_PARSER;
    this.#isInForm = false;
  }

  #paragraphDepth(): number {
    return this.#open.paragraphs === 0 ? 0 : this.#open.find('p', Is.SCOPE | Is.BUTTON);
  }

  #refuseIfOpen(name: string): void {
    if (this.#open.find(name, Is.CELL | Is.EMBEDDED) > 0) throw NEEDS_FULL_PARSER;
  }

  /** Returns false if the tag is to be ignored. */
  #applyOwnRule({ name }: Tag, pairs: Pairs): boolean {
    const open = this.#open;
    switch (name) {
      case 'a':
      case 'nobr':
      case 'button':
        this.#refuseIfOpen(name);
        return true;
      case 'li':
        this.#closeListItem('li', 'li');
        return true;
      case 'dd':
      case 'dt':
        this.#closeListItem('dd', 'dt');
        return true;
      case 'form':
        if (this.#isInForm) return false;
        this.#isInForm = true;
        return true;
      case 'table':
        if (this.isQuirksMode === undefined && this.#paragraphDepth() > 0) throw NEEDS_FULL_PARSER;
        if (!this.isQuirksMode) open.close(this.#paragraphDepth());
        return true;
      case 'select':
        this.#isInSelect = true;
        return true;
      case 'option':
      case 'optgroup':
        if (open.current.name === 'option') open.pop();
        if (this.#isInSelect && name === 'optgroup' && open.current.name === name) open.pop();
        return true;
      case 'rb':
      case 'rp':
      case 'rt':
        if (open.current.name !== 'ruby') throw NEEDS_FULL_PARSER;
        return true;
      case 'html':
      case 'head':
      case 'body':
        if (pairs.length > 0) throw NEEDS_FULL_PARSER;
        return false;
      default:
        throw NEEDS_FULL_PARSER;
    }
  }

  #closeListItem(name: string, otherName: string): void {
    const open = this.#open;
    for (let depth = open.depth; ; depth--) {
      const tag = open.at(depth);
      if (tag.name === name || tag.name === otherName) {
        open.close(depth);
        return;
      }
      if (tag.flags & Is.SPECIAL && !PASSED_BY_LIST_ITEMS.has(tag.name)) return;
    }
  }

  /** Closes and implies what a part of a table needs. Returns false outside a table, where the tag is ignored. */
  #makeRoomInTable({ name }: Tag): boolean {
    const open = this.#open;
    const tableDepth = open.findAny(Is.TABLE);
    if (tableDepth === 0) return false;

    const isCell = name === 'td' || name === 'th';
    if (isCell || name === 'tr') {
      this.#enter(open.findAny(Is.TABLE_SECTION, Is.TABLE), TBODY, tableDepth, isCell);
    } else if (name === 'col') {
      this.#enter(open.find('colgroup', Is.TABLE), COLGROUP, tableDepth, false);
    } else {
      open.closeWithin(tableDepth);
    }
    return true;
  }

  /** Makes the element at `depth` current or, with none, an implied one within the parent. */
  #enter(depth: number, implied: Tag, parentDepth: number, needsRow: boolean): void {
    const open = this.#open;
    if (depth === 0) {
      open.closeWithin(parentDepth);
      open.push(implied);
    }
    if (needsRow) this.#enter(open.find('tr', Is.TABLE), TR, parentDepth + 1, false);
    else open.closeWithin(parentDepth + 1);
  }

  #startInSvg(tag: Tag, pairs: Pairs, isSelfClosing: boolean): void {
    const open = this.#open;
    const isOutOfPlace = this.#isInSelect || open.current.flags & Is.TABLE_FRAME || tag.flags & Is.ENDS_SVG;
    if (isOutOfPlace || HTML_IN_SVG.has(open.current.name)) throw NEEDS_FULL_PARSER;
    open.push(tag.flags === 0 ? tag : { ...tag, flags: 0 }, pairs);
    if (isSelfClosing) open.pop();
    else this.svgDepth ||= open.depth;
  }

  #endInSvg(name: string): void {
    const depth = this.#open.find(name, 0);
    if (depth < this.svgDepth) throw NEEDS_FULL_PARSER;
    this.#open.close(depth);
    if (depth === this.svgDepth) this.svgDepth = 0;
  }
}
