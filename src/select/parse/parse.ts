import type { Tree } from '../tree/nodes.ts';
import { parseHtmlFast } from './fast-html.ts';
import { parseHtmlFully } from './full-html.ts';
import { parseXml } from './xml.ts';

export type MarkupType = 'html' | 'xml';

export function parse(markup: string, type: MarkupType): Tree {
  // Both standards read CRLF and CR as LF.
  const source = markup.includes('\r') ? markup.replace(/\r\n?/g, '\n') : markup;
  if (type === 'xml') return parseXml(source);
  return parseHtmlFast(source) ?? parseHtmlFully(source);
}
