import { NO_PAIRS, type Pairs } from '../tree/nodes.ts';
import { CELL, EMBEDDED, FORMATTING, type Tag, tagOf } from '../tree/tags.ts';
import { TreeWriter } from '../tree/tree-writer.ts';

/** Thrown where the standard would move or copy nodes, which a tree that is written from start to end cannot do. */
export const NEEDS_FULL_PARSER = new Error('This page needs the full HTML parsing algorithm.');

const DOCUMENT = tagOf('#document');

/** The standard's "stack of open elements". */
export class OpenElements {
  readonly writer = new TreeWriter(false);
  current = DOCUMENT;
  /** Spares most blocks the search for a paragraph to close. */
  paragraphs = 0;
  readonly #tags = [DOCUMENT];

  get depth(): number {
    return this.#tags.length - 1;
  }

  at(depth: number): Tag {
    return this.#tags[depth] as Tag;
  }

  push(tag: Tag, pairs: Pairs = NO_PAIRS): void {
    this.writer.open(tag.name, pairs);
    this.#tags.push(tag);
    this.current = tag;
    if (tag.name === 'p') this.paragraphs++;
  }

  pop(): void {
    if (this.current.name === 'p') this.paragraphs--;
    this.writer.close();
    this.#tags.pop();
    this.current = this.at(this.depth);
  }

  /** The depth of the innermost element with that name, looking no further than one with a `boundary` flag; or 0. */
  find(name: string, boundary: number): number {
    for (let depth = this.depth; depth > 0; depth--) {
      const tag = this.at(depth);
      if (tag.name === name) return depth;
      if (tag.flags & boundary) break;
    }
    return 0;
  }

  /** As `find`, for an element with one of `flags`. */
  findAny(flags: number, boundary = 0): number {
    for (let depth = this.depth; depth > 0; depth--) {
      const tag = this.at(depth);
      if (tag.flags & flags) return depth;
      if (tag.flags & boundary) break;
    }
    return 0;
  }

  /** Closes the element at that depth, if it is not 0, and all within it. */
  close(depth: number): void {
    if (depth === 0) return;
    this.closeWithin(depth);
    this.pop();
  }

  closeWithin(depth: number): void {
    // Formatting that is cut short is opened again further on, unless its table cell ends with it.
    let isInClosingCell = false;
    for (let inner = depth; inner <= this.depth; inner++) {
      const { flags } = this.at(inner);
      if (flags & CELL) isInClosingCell = true;
      if (inner > depth && flags & (isInClosingCell ? EMBEDDED : EMBEDDED | FORMATTING)) throw NEEDS_FULL_PARSER;
    }
    while (this.depth > depth) this.pop();
  }
}
