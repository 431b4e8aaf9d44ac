import type { Tokenizer, TokenizerCallbacks } from 'htmlparser2';
import { lazyLibrary } from '../../lazy-library.ts';
import { type Decode, NO_PAIRS, type Pairs } from '../tree/nodes.ts';
import { type Tag, tagAt, tagOf } from '../tree/tags.ts';

const htmlparser2 = lazyLibrary<typeof import('htmlparser2')>('htmlparser2');
const entities = lazyLibrary<typeof import('entities/decode')>('entities/decode');

const NO_TAG = tagOf('');

/** What builds a tree from tokens. */
export interface TokenSink {
  /** Whether `<title>`, `<style>` and the like are ordinary elements here. */
  readonly isForeign: boolean;
  /** Returns true to get all up to the matching end tag as one text. */
  startTag(tag: Tag, pairs: Pairs, isSelfClosing: boolean): boolean;
  /** The tokenizer ends an end tag at the first `>`, even one that is in a quoted value. */
  endTag(tag: Tag, hasValues: boolean): void;
  /** `decode` is given if the text may hold entities. */
  text(raw: string, decode: Decode | undefined): void;
  cdata(text: string): void;
  comment(text: string): void;
  declaration(text: string): void;
}

/** Stands in for the tokenizer's own loop over characters, which takes half of its time. */
function fastForwardTo(this: { buffer: string; index: number }, code: number): boolean {
  const found = this.buffer.indexOf(String.fromCharCode(code), this.index + 1);
  this.index = found < 0 ? this.buffer.length - 1 : found;
  return found >= 0;
}

/** Turns the positions that htmlparser2's tokenizer reports into tags and text. */
export class TokenReader implements TokenizerCallbacks {
  readonly #sink: TokenSink;
  readonly #isXml: boolean;
  readonly #tokenizer: Tokenizer;
  readonly #decodeText: Decode;
  readonly #decodeValue: Decode;
  #source = '';
  /** What is left to read after a pause. */
  #rest: string | undefined;
  #nextAmpersand = -1;
  #tag = NO_TAG;
  #pairs: string[] | undefined;
  #attributeName = '';
  #attributeValue = '';

  constructor(sink: TokenSink, isXml: boolean) {
    const { decodeHTML, decodeHTMLAttribute, decodeXML } = entities();
    this.#sink = sink;
    this.#isXml = isXml;
    this.#decodeText = isXml ? decodeXML : decodeHTML;
    this.#decodeValue = isXml ? decodeXML : decodeHTMLAttribute;
    this.#tokenizer = new (htmlparser2().Tokenizer)({ xmlMode: isXml, decodeEntities: false }, this);
    Object.assign(this.#tokenizer, { fastForwardTo });
  }

  read(source: string): void {
    this.#rest = source;
    while (this.#rest !== undefined) {
      this.#source = this.#rest;
      this.#rest = undefined;
      this.#tokenizer.reset();
      this.#tokenizer.write(this.#source);
    }
    this.#tokenizer.end();
  }

  isInForeignContext(): boolean {
    return this.#sink.isForeign;
  }

  onopentagname(start: number, end: number): void {
    this.#tag = tagAt(this.#source, start, end);
    this.#pairs = undefined;
  }

  onattribname(start: number, end: number): void {
    const tag = tagAt(this.#source, start, end);
    this.#attributeName = this.#isXml ? tag.spelling : tag.name;
    this.#attributeValue = '';
  }

  onattribdata(start: number, end: number): void {
    const raw = this.#source.slice(start, end);
    this.#attributeValue = this.#hasAmpersand(start, end) ? this.#decodeValue(raw) : raw;
  }

  onattribend(): void {
    if (this.#pairs === undefined) this.#pairs = [this.#attributeName, this.#attributeValue];
    else this.#pairs.push(this.#attributeName, this.#attributeValue);
  }

  onopentagend(end: number): void {
    if (this.#sink.startTag(this.#tag, this.#pairs ?? NO_PAIRS, false)) this.#readRawText(end + 1);
  }

  onselfclosingtag(end: number): void {
    if (this.#sink.startTag(this.#tag, this.#pairs ?? NO_PAIRS, true)) this.#readRawText(end + 1);
  }

  onclosetag(start: number, end: number): void {
    const source = this.#source;
    const hasValues = source[end] !== '>' && source.slice(end, source.indexOf('>', end)).includes('=');
    this.#sink.endTag(tagAt(source, start, end), hasValues);
  }

  ontext(start: number, end: number): void {
    // The tokenizer reports a tag that the input cuts short as text from -1.
    if (start < 0) return;
    this.#sink.text(this.#source.slice(start, end), this.#hasAmpersand(start, end) ? this.#decodeText : undefined);
  }

  oncdata(start: number, end: number, endOffset: number): void {
    this.#sink.cdata(this.#source.slice(start, end - endOffset));
  }

  oncomment(start: number, end: number, endOffset: number): void {
    this.#sink.comment(this.#source.slice(start, end - endOffset));
  }

  ondeclaration(start: number, end: number): void {
    this.#sink.declaration(this.#source.slice(start, end));
  }

  // Entities are decoded on demand instead, and the tree has no processing instructions.
  onattribentity(): void {}
  ontextentity(): void {}
  onprocessinginstruction(): void {}
  onend(): void {}

  #hasAmpersand(start: number, end: number): boolean {
    if (this.#nextAmpersand < start) {
      const found = this.#source.indexOf('&', start);
      this.#nextAmpersand = found < 0 ? this.#source.length : found;
    }
    return this.#nextAmpersand < end;
  }

  #readRawText(start: number): void {
    const rest = this.#source.slice(start);
    const length = rest.search(new RegExp(`</${this.#tag.name}[\\t\\n\\f />]|$`, 'i'));
    this.#sink.text(rest.slice(0, length), undefined);
    this.#rest = rest.slice(length);
    this.#nextAmpersand -= start + length;
    this.#tokenizer.pause();
  }
}
