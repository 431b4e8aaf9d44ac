// Which pages gave each item, and which pages led to those. After a kill, the engine may know the old way or the new.

export class Ways {
  /** By an item's kind and id, and by a page's path: the pages that may have been the last to give or to link it. */
  #sources = new Map();
  /** Those for which the engine has surely noted the latest. */
  #sure = new Set();

  note(run, isSure) {
    // The engine forgets a page that is gone, so it does not know that page when it returns.
    const isThere = (path) => run.pages.some((page) => page.path === path && page.status !== 404);
    for (const name of this.#sure) if (name.startsWith('/') && !isThere(name)) this.#sure.delete(name);
    for (const { path, data } of run.pages) {
      const items = (data?.items ?? []).map(({ kind, id }) => `${kind} ${id}`);
      for (const name of [...items, ...(data?.products ?? []), ...(data?.next ? [data.next] : [])]) {
        const isKnown = this.#sources.get(name)?.has(path) && this.#sure.has(name);
        // The way to a page is noted only when that page is parsed.
        const isNoted = isSure && (items.includes(name) || run.pages.some((page) => page.path === name && page.data));
        this.#sources.set(name, new Set([...(isNoted ? [] : (this.#sources.get(name) ?? [])), path]));
        if (isNoted) this.#sure.add(name);
        else if (!isKnown) this.#sure.delete(name);
      }
    }
  }

  doubt() {
    this.#sure.clear();
  }

  /** Whether a run has shown that an item is gone: 'sure', 'possible' or 'none'. */
  evidence(kind, id, run, { captchasAreGaps }) {
    const name = `${kind} ${id}`;
    const isGap = ({ status, data }) =>
      status === undefined || status === 503 || (status === 200 && !data && captchasAreGaps);
    const isSound = ({ status, data }) => status === 404 || data?.items.length > 0 || data?.products?.length > 0;
    const asked = (path) => run.pages.find((page) => page.path === path);
    const sources = (of) => [...(this.#sources.get(of) ?? [])];
    const isClear = (path) => (asked(path) ? !isGap(asked(path)) : sources(path).some(isClear));

    // An item may have moved to any listing, but not to another product's page that is known to have only that product.
    const isListing = ({ path }) => path.includes('/list/');
    if (run.pages.some((page) => isListing(page) && page.status !== undefined && isGap(page))) return 'none';
    const details = run.pages.filter((page) => !isListing(page) && page.data);
    const areSingle = details.length > 0 && details.every(({ data }) => data.items.length === 1);
    const hidesNothing = (page) => isSound(page) || (!isListing(page) && areSingle && this.#sure.has(page.path));

    const isSure = this.#sure.has(name) && sources(name).every((path) => asked(path) && isSound(asked(path)));
    if (run.pages.every(isSure ? hidesNothing : isSound)) return 'sure';
    return !run.pages.some(isGap) || sources(name).some(isClear) ? 'possible' : 'none';
  }
}
