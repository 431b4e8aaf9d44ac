import { squeeze } from '../strings.ts';
import { type Element, TEXT_NODE } from './nodes.ts';
import { BREAKS_TEXT, flagsOf, RAW_TEXT } from './tags.ts';
import { walk } from './walk.ts';

const NEVER_SHOWN = new Set(['head', 'template', 'noscript']);
const DISPLAY_NONE = /(?:^|[;\s])display\s*:\s*none/i;
const INVISIBLE = /(?:^|[;\s])visibility\s*:\s*hidden/i;
const ZERO_WIDTH = /[\u00ad\u200b\u2060\ufeff]/g;

/** Whether the markup alone takes an element out of the layout. Style sheets are not read. */
export function takesNoRoom(element: Element): boolean {
  if (flagsOf(element.nodeName) & RAW_TEXT || NEVER_SHOWN.has(element.nodeName)) return true;
  return element.has('hidden') || DISPLAY_NONE.test(element.attribute('style') ?? '');
}

export function isHidden(element: Element): boolean {
  return !element.tree.isXml && (takesNoRoom(element) || INVISIBLE.test(element.attribute('style') ?? ''));
}

/**
 * What a reader sees of an element, on one line. The element itself counts as shown, as it was asked for.
 * `substitute` may give the text to use for an element within it.
 */
export function visibleText(root: Element, substitute?: (element: Element) => string | undefined): string {
  let text = '';
  const separate = (element: Element) => {
    if (flagsOf(element.nodeName) & BREAKS_TEXT) text += ' ';
  };

  walk(root, {
    enter(element) {
      if (element === root) return true;
      const replacement = isHidden(element) ? '' : substitute?.(element);
      if (replacement === undefined) separate(element);
      else text += replacement;
      return replacement === undefined;
    },
    leave: separate,
    text(node) {
      if (node.nodeType === TEXT_NODE) text += node.nodeValue;
    },
  });
  return squeeze(text.replace(ZERO_WIDTH, ''));
}
