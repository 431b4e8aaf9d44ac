import { squeeze } from '../strings.ts';
import { type Element, TEXT_NODE } from './nodes.ts';
import { BREAKS_TEXT, flagsOf, RAW_TEXT } from './tags.ts';
import { walk } from './walk.ts';

const NEVER_SHOWN = new Set(['head', 'template', 'noscript']);
const HIDING_STYLE = /(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)/i;
const ZERO_WIDTH = /[\u00ad\u200b\u2060\ufeff]/g;

/** Whether the markup alone hides an element. Style sheets are not read. */
export function isHidden(element: Element): boolean {
  if (element.tree.isXml) return false;
  if (flagsOf(element.nodeName) & RAW_TEXT || NEVER_SHOWN.has(element.nodeName)) return true;
  return element.has('hidden') || HIDING_STYLE.test(element.attribute('style') ?? '');
}

/** What a reader sees of an element, on one line. The element itself counts as shown, as it was asked for. */
export function visibleText(root: Element, isLeftOut = isHidden): string {
  let text = '';
  const separate = (element: Element) => {
    if (flagsOf(element.nodeName) & BREAKS_TEXT) text += ' ';
  };

  walk(root, {
    enter(element) {
      if (element !== root && isLeftOut(element)) return false;
      separate(element);
      return true;
    },
    leave: separate,
    text(node) {
      if (node.nodeType === TEXT_NODE) text += node.nodeValue;
    },
  });
  return squeeze(text.replace(ZERO_WIDTH, ''));
}
