import type { DefaultTreeAdapterMap, DefaultTreeAdapterTypes as Parsed, TreeAdapter } from 'parse5';
import { lazyLibrary } from '../../lazy-library.ts';
import { intern } from '../strings.ts';
import type { Tree } from '../tree/nodes.ts';
import { checkDepth, TreeWriter } from '../tree/tree-writer.ts';

const parse5 = lazyLibrary<typeof import('parse5')>('parse5');

/** Room for the elements that a short page implies. */
const SPARE_ELEMENTS = 100;

/** The tree that a browser builds, for any page. */
export function parseHtmlFully(source: string): Tree {
  const writer = new TreeWriter(false);
  write(parse5().parse(source, { treeAdapter: boundedAdapter(source) }), writer, true);
  return writer.finish();
}

/**
 * A browser that runs scripts holds the content of `<noscript>` as text, so it never shapes the rest of the page.
 * It is parsed on its own, as spiders want the images and links in it.
 */
export function writeNoscriptContent(source: string, writer: TreeWriter): void {
  write(
    parse5().parseFragment(source, { treeAdapter: boundedAdapter(source), scriptingEnabled: false }),
    writer,
    false,
  );
}

function boundedAdapter(source: string): TreeAdapter<DefaultTreeAdapterMap> {
  let depth = 0;
  let elementsLeft = source.length + SPARE_ELEMENTS;
  return {
    ...parse5().defaultTreeAdapter,
    onItemPush() {
      checkDepth(++depth);
      // Formatting that is left open is copied into every later block, so a small page can make a huge tree.
      if (--elementsLeft < 0) {
        throw new RangeError('The page passes the limit of one element a character. Read it through response.text.');
      }
    },
    onItemPop() {
      depth--;
    },
  };
}

function write(root: Parsed.ParentNode, writer: TreeWriter, isNoscriptText: boolean): void {
  const levels = [root.childNodes.values()];
  for (let level = levels[0]; level !== undefined; level = levels.at(-1)) {
    const node = level.next().value;
    if (node === undefined) {
      levels.pop();
      if (levels.length > 0) writer.close();
    } else if ('tagName' in node) {
      writer.open(intern(node.tagName.toLowerCase()), node.attrs.flatMap(toPair));
      levels.push(('content' in node ? node.content : node).childNodes.values());
    } else if ('data' in node) {
      writer.comment(node.data);
    } else if ('value' in node) {
      const isMarkup = isNoscriptText && writer.current.nodeName === 'noscript' && !writer.current.closest('svg');
      if (isMarkup) writeNoscriptContent(node.value, writer);
      else writer.text(node.value);
    }
  }
}

function toPair({ prefix, name, value }: Parsed.Element['attrs'][number]): string[] {
  return [(prefix ? `${prefix}:${name}` : name).toLowerCase(), value];
}
