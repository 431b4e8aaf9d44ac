import { elementsOf, type Selection } from './selection.ts';
import { textContent } from './tree/walk.ts';

type Entity = Record<string, unknown>;

/** The objects of every JSON-LD block, with lists and `@graph` unpacked. */
export function readJsonLd(page: Selection, type: string | undefined): Entity[] {
  const sources = elementsOf(page.css('script[type*="application/ld+json" i]')).map((script) => textContent(script));
  const blocks = sources.map(parseBlock);
  const entities = blocks.flat().filter(isEntity).flatMap(unpackGraph);
  if (type === undefined) return entities;

  const spellings = [type, `schema:${type}`, `http://schema.org/${type}`, `https://schema.org/${type}`];
  const found = entities.filter((entity) => [entity['@type']].flat().some((name) => spellings.includes(String(name))));
  // Pages often have a broken block about something else, which is no reason to lose the page.
  const isLost = (source: string, index: number) => blocks[index] === undefined && source.includes(`"${type}"`);
  if (found.length === 0 && sources.some(isLost)) {
    throw new SyntaxError(`The JSON-LD block with the page's ${type} is not JSON. Read it with css() and re().`);
  }
  return found;
}

function parseBlock(source: string): unknown {
  // Sites wrap blocks in comments or CDATA, and leave line breaks in strings.
  const unwrapped = source.replace(/<!\[CDATA\[/, (mark, at) => (at < source.indexOf('{') ? '' : mark));
  const start = unwrapped.search(/[[{]/);
  const end = unwrapped.replace(/\]\]>[\s/*]*$/, '').search(/[\]}][^\]}]*$/);
  try {
    return JSON.parse(unwrapped.slice(start, end + 1).replace(/[\t\n]/g, ' '));
  } catch {
    return undefined;
  }
}

function isEntity(value: unknown): value is Entity {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function unpackGraph(entity: Entity): Entity[] {
  if (!('@graph' in entity)) return [entity];
  const members = [entity['@graph']].flat().filter(isEntity);
  return '@type' in entity ? [entity, ...members] : members;
}
