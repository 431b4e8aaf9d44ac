import { detach } from '../strings.ts';
import type { Element } from '../tree/nodes.ts';
import { isHidden, visibleText } from '../tree/visible-text.ts';
import { textContent } from '../tree/walk.ts';

/** Wikipedia's marks, sort keys and edit links, which its style sheet hides or sets apart. */
const NOISE_CLASSES = ['sortkey', 'mw-ref', 'mw-editsection', 'footnote-ref'];
const FOOTNOTE_MARK = /^(?:\[.*\]|\(\w{1,2}\)|[*†‡§¶]+)$/s;

/** Stands before raised text. The parser leaves none of these in a page. */
const RAISED = '\0';

/** The text of a cell without footnote marks and sort keys. */
export function cellText(cell: Element): string {
  if (isHidden(cell)) return '';
  const text = visibleText(cell, substitute);
  // Run together, 10<sup>6</sup> would be read as 106, and 1<sup>1</sup>⁄2 as 11⁄2.
  const spaced = text.replace(/(?<=\d)\0(?=\d+⁄\d)/g, ' ');
  return detach(spaced.replace(/(?<=\d)\0(?=[-−]?\d)/g, '^').replaceAll(RAISED, ''));
}

function substitute(element: Element): string | undefined {
  if (NOISE_CLASSES.some((name) => element.hasWord('class', name))) return '';
  if (element.attribute('role') === 'doc-noteref') return '';
  if (linksWithinPage(element) && isMarkLink(element)) return '';
  if (element.nodeName !== 'sup') return undefined;

  const text = textContent(element);
  const isReference = element.hasWord('class', 'reference') || element.descendants.some(linksWithinPage);
  return isReference || FOOTNOTE_MARK.test(text.trim()) ? '' : RAISED + text;
}

function linksWithinPage(element: Element): boolean {
  return element.nodeName === 'a' && element.attribute('href')?.startsWith('#') === true;
}

function isMarkLink(link: Element): boolean {
  const text = textContent(link).trim();
  const [first] = link.children;
  return FOOTNOTE_MARK.test(text) || (first?.nodeName === 'sup' && textContent(first).trim() === text);
}
