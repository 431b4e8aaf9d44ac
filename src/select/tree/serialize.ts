import { lazyLibrary } from '../../lazy-library.ts';
import { COMMENT_NODE, type Element, type Text } from './nodes.ts';
import { flagsOf, RAW_TEXT, VOID } from './tags.ts';
import { walk } from './walk.ts';

const escapes = lazyLibrary<typeof import('entities/escape')>('entities/escape');

/** An element with all that it holds, as markup. */
export function serialize(root: Element): string {
  const { isXml } = root.tree;
  const { escapeAttribute, escapeText, escapeUTF8 } = escapes();
  const escapeContent = isXml ? escapeUTF8 : escapeText;
  const escapeValue = isXml ? escapeUTF8 : escapeAttribute;
  const is = (element: Element, flag: number) => !isXml && (flagsOf(element.nodeName) & flag) !== 0;
  let markup = '';

  walk(root, {
    enter(element) {
      if (element.index === 0) return true;
      markup += `<${element.nodeName}`;
      for (const { nodeName, nodeValue } of element.attributes) markup += ` ${nodeName}="${escapeValue(nodeValue)}"`;
      markup += '>';
      return true;
    },
    leave(element) {
      if (element.index !== 0 && !is(element, VOID)) markup += `</${element.nodeName}>`;
    },
    text(node) {
      const parent = node.parentNode as Element;
      if (node.nodeType === COMMENT_NODE) markup += serializeComment(node);
      else if (is(parent, RAW_TEXT) && parent.closest('svg') === null) markup += node.nodeValue;
      else markup += escapeContent(node.nodeValue);
    },
  });
  return markup;
}

export function serializeComment(comment: Text): string {
  return `<!--${comment.nodeValue}-->`;
}
