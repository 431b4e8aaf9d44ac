import type { SnifferOptions } from 'encoding-sniffer/sniffer';
import type { MarkupType } from '../select/parse/parse.ts';

/** How far into a page its charset is looked for. The standard says 1024 bytes, but browsers go on looking. */
const MARKUP_SNIFF_BYTES = 4096;
const BOM_BYTES = 3;

export function snifferOptions(contentType: string): SnifferOptions {
  // A <meta> tag that is quoted in JSON or CSV says nothing about the file.
  const isData = /json|csv|javascript/i.test(contentType);
  return {
    defaultEncoding: 'utf-8',
    transportLayerEncodingLabel: /;\s*charset\s*=\s*["']?([^\s"';,]+)/i.exec(contentType)?.[1],
    maxBytes: isData ? BOM_BYTES : MARKUP_SNIFF_BYTES,
  };
}

export function markupTypeOf(contentType: string, url: string, text: string): MarkupType {
  if (/^[^;]*html/i.test(contentType)) return 'html';
  if (/^[^;]*xml/i.test(contentType)) return 'xml';
  const start = text.slice(0, MARKUP_SNIFF_BYTES);
  const seemsXml = /^\s*<\?xml/.test(start) || /\.(?:xml|rss|atom)(?:$|[?#])/i.test(url);
  return seemsXml && !/<html[\s>]/i.test(start) ? 'xml' : 'html';
}
