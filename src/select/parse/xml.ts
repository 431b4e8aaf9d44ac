import type { Decode, Pairs, Tree } from '../tree/nodes.ts';
import type { Tag } from '../tree/tags.ts';
import { TreeWriter } from '../tree/tree-writer.ts';
import { TokenReader, type TokenSink } from './token-reader.ts';

/** Forgiving, as feeds are often broken. Entities that a document declares are never expanded or fetched. */
export function parseXml(source: string): Tree {
  const builder = new XmlBuilder();
  new TokenReader(builder, true).read(afterInternalSubset(source));
  return builder.writer.finish();
}

/** The declarations in a doctype may hold markup, which is no part of the document. */
function afterInternalSubset(source: string): string {
  const prolog = source.slice(0, source.search(/<[^!?]|$/));
  const doctype = prolog.indexOf('<!DOCTYPE');
  if (doctype < 0 || !/^[^>[]*\[/.test(prolog.slice(doctype))) return source;
  const rest = source.slice(doctype);
  return rest.slice(Math.max(0, rest.search(/\]\s*>/)));
}

class XmlBuilder implements TokenSink {
  readonly isForeign = true;
  readonly writer = new TreeWriter(true);

  startTag(tag: Tag, pairs: Pairs, isSelfClosing: boolean): boolean {
    this.writer.open(tag.spelling, pairs);
    if (isSelfClosing) this.writer.close();
    return false;
  }

  endTag(tag: Tag): void {
    const element = this.writer.current.closest(tag.spelling);
    if (element === null || element.index === 0) return;
    while (this.writer.current !== element.parentNode) this.writer.close();
  }

  text(raw: string, decode?: Decode): void {
    if (this.writer.current.index > 0) this.writer.text(raw, decode);
  }

  cdata(text: string): void {
    this.text(text);
  }

  comment(text: string): void {
    this.writer.comment(text);
  }

  declaration(): void {}
}
