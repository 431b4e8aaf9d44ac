const RESOURCE_TYPES = ['Image', 'Media', 'Font', 'Stylesheet', 'Script', 'XHR'] as const;

type ResourceType = (typeof RESOURCE_TYPES)[number];

/** What a page does not load. */
export class BlockList {
  readonly #types: ResourceType[] = [];
  /** No page needs its icon, and the browser would go on asking for a missing one. */
  readonly #urlPatterns = ['/favicon.ico'];

  constructor(entries: string | readonly string[]) {
    for (const entry of [entries].flat().filter(Boolean)) {
      // Chromium does not tell fetch() from XMLHttpRequest when it intercepts them.
      const name = entry
        .toLowerCase()
        .replace(/s$/, '')
        .replace(/^fetch$/, 'xhr');
      const type = RESOURCE_TYPES.find((candidate) => candidate.toLowerCase() === name);
      if (type) this.#types.push(type);
      else this.#urlPatterns.push(entry);
    }
  }

  /** Patterns for `Fetch.enable`, so that other requests never leave the browser for a decision. */
  get interceptions(): { resourceType?: ResourceType; urlPattern?: string }[] {
    return [
      ...this.#types.map((resourceType) => ({ resourceType })),
      ...this.#urlPatterns.map((pattern) => ({ urlPattern: `*${pattern.replace(/[?\\]/g, '\\$&')}*` })),
    ];
  }

  blocks(url: string, resourceType: string): boolean {
    const type = resourceType === 'Fetch' ? 'XHR' : resourceType;
    return this.#types.some((blocked) => blocked === type) || this.#urlPatterns.some((part) => contains(url, part));
  }
}

function contains(url: string, pattern: string): boolean {
  let position = 0;
  for (const piece of pattern.split('*')) {
    const start = url.indexOf(piece, position);
    if (start < 0) return false;
    position = start + piece.length;
  }
  return true;
}
