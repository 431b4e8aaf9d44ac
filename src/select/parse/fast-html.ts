import { type Decode, NO_PAIRS, type Pairs, type Tree } from '../tree/nodes.ts';
import { HEAD_CONTENT, RAW_TEXT, TABLE_FRAME, type Tag, tagOf, VOID } from '../tree/tags.ts';
import { BodyRules } from './body-rules.ts';
import { writeNoscriptContent } from './full-html.ts';
import { NEEDS_FULL_PARSER, OpenElements } from './open-elements.ts';
import { TokenReader, type TokenSink } from './token-reader.ts';

// The phases of a page. Phase 1 lies between <html> and <head>.
const BEFORE_HTML = 0;
const IN_HEAD = 2;
const AFTER_HEAD = 3;
const IN_BODY = 4;

/** The element whose start ends each phase. */
const NEXT_ELEMENT = [tagOf('html'), tagOf('head'), undefined, tagOf('body')];

const NOT_SPACE = /[^\t\n\f\r ]|$/;

/** The tree that a browser builds, for pages that need no node moved or copied. For the others, undefined. */
export function parseHtmlFast(source: string): Tree | undefined {
  const endsInsideTag = source.lastIndexOf('<') > source.lastIndexOf('>');
  if (endsInsideTag || source.includes('\0')) return undefined;
  try {
    const builder = new HtmlBuilder();
    new TokenReader(builder, false).read(source);
    return builder.finish();
  } catch (error) {
    if (error === NEEDS_FULL_PARSER) return undefined;
    throw error;
  }
}

/** Follows the standard up to `<body>`, and places text. */
class HtmlBuilder implements TokenSink {
  readonly #open = new OpenElements();
  readonly #body = new BodyRules(this.#open);
  #phase = BEFORE_HTML;
  #mayHaveDoctype = true;
  #dropsNewline = false;

  get isForeign(): boolean {
    return this.#body.svgDepth > 0;
  }

  startTag(tag: Tag, pairs: Pairs, isSelfClosing: boolean): boolean {
    const { name } = tag;
    if (this.#phase === IN_BODY || !this.#startBeforeBody(tag, pairs)) this.#body.startTag(tag, pairs, isSelfClosing);
    this.#dropsNewline = (name === 'pre' || name === 'textarea' || name === 'listing') && !this.isForeign;
    return name === 'noscript' && !this.isForeign;
  }

  endTag(tag: Tag, hasValues: boolean): void {
    if (hasValues) throw NEEDS_FULL_PARSER;
    const { name } = tag;
    this.#dropsNewline = false;
    this.#mayHaveDoctype = false;
    if (this.#phase === IN_BODY) {
      this.#body.endTag(tag);
    } else if (this.#open.current.flags & HEAD_CONTENT) {
      this.#open.pop();
    } else if (name === 'head') {
      this.#advanceTo(AFTER_HEAD);
    } else if (name === 'body' || name === 'html' || name === 'br') {
      this.#advanceTo(IN_BODY);
      this.#body.endTag(tag);
    }
  }

  text(raw: string, decode: Decode | undefined): void {
    const { writer, current } = this.#open;
    if (this.#dropsNewline) {
      this.#dropsNewline = false;
      writer.text((decode?.(raw) ?? raw).replace(/^\n/, ''));
    } else if (current.flags & (RAW_TEXT | HEAD_CONTENT)) {
      this.#textOnlyContent(raw, decode);
    } else if (this.#phase !== IN_BODY) {
      this.#textBeforeBody(decode?.(raw) ?? raw);
    } else if (current.flags & TABLE_FRAME && raw.search(NOT_SPACE) < raw.length) {
      throw NEEDS_FULL_PARSER;
    } else {
      writer.text(raw, decode);
    }
  }

  cdata(): void {
    throw NEEDS_FULL_PARSER;
  }

  /** Comments after `</body>` stay in the body, where the standard puts them after it. */
  comment(text: string): void {
    if (text.startsWith('[CDATA[')) throw NEEDS_FULL_PARSER;
    this.#dropsNewline = false;
    this.#open.writer.comment(text);
  }

  declaration(text: string): void {
    this.#dropsNewline = false;
    if (this.#phase === BEFORE_HTML && this.#mayHaveDoctype) {
      this.#body.isQuirksMode = /^doctype html$/i.test(text) ? false : undefined;
    }
    this.#mayHaveDoctype = false;
  }

  finish(): Tree {
    if (this.#phase === IN_HEAD) this.#open.closeWithin(2);
    this.#advanceTo(IN_BODY);
    return this.#open.writer.finish();
  }

  #textOnlyContent(raw: string, decode: Decode | undefined): void {
    const { writer, current } = this.#open;
    // In a script, "<!--" and then "<script" hide the next end tag.
    if (current.name === 'script' && raw.includes('<!--') && /<script/i.test(raw)) throw NEEDS_FULL_PARSER;
    if (current.name === 'noscript') writeNoscriptContent(raw, writer);
    else writer.text(raw, current.flags & RAW_TEXT ? undefined : decode);
  }

  #textBeforeBody(text: string): void {
    const { writer } = this.#open;
    const spaces = text.search(NOT_SPACE);
    if (this.#phase >= IN_HEAD) writer.text(text.slice(0, spaces));
    if (spaces === text.length) return;
    this.#advanceTo(IN_BODY);
    writer.text(text.slice(spaces));
  }

  /** Returns false if the tag begins the body's content. */
  #startBeforeBody(tag: Tag, pairs: Pairs): boolean {
    const phase = NEXT_ELEMENT.findIndex((next) => next?.name === tag.name);
    if (phase >= 0) {
      if (phase < this.#phase) throw NEEDS_FULL_PARSER;
      this.#advanceTo(phase);
      this.#advance(pairs);
      return true;
    }
    if (tag.flags & HEAD_CONTENT && !(this.#phase === AFTER_HEAD && tag.name === 'noscript')) {
      if (this.#phase === AFTER_HEAD) throw NEEDS_FULL_PARSER;
      this.#advanceTo(IN_HEAD);
      this.#open.push(tag, pairs);
      if (tag.flags & VOID) this.#open.pop();
      return true;
    }
    this.#advanceTo(IN_BODY);
    return false;
  }

  #advanceTo(phase: number): void {
    while (this.#phase < phase) this.#advance(NO_PAIRS);
  }

  #advance(pairs: Pairs): void {
    const tag = NEXT_ELEMENT[this.#phase++];
    if (tag === undefined) this.#open.pop();
    else this.#open.push(tag, pairs);
  }
}
