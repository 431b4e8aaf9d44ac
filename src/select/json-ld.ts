import { elementsOf, type Selection } from './selection.ts';
import { textContent } from './tree/walk.ts';

type Entity = Record<string, unknown>;

/** The objects of every JSON-LD block, with lists and `@graph` unpacked. A block that is not JSON is passed over. */
export function readJsonLd(page: Selection, type: string | undefined): Entity[] {
  const entities = elementsOf(page.css('script[type*="application/ld+json" i]'))
    .flatMap((script) => parseBlock(textContent(script)))
    .filter(isEntity)
    .flatMap(unpackGraph);
  return type === undefined ? entities : entities.filter((entity) => [entity['@type']].flat().includes(type));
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
