// A small site of numbered pages with its spider, and what tests of whole runs ask about them.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { project, spiderSource } from './project.ts';
import { serve } from './site.ts';

export const range = (count) => Array.from({ length: count }, (_, index) => index);

export const CATALOGUE_SPIDER = `
  *parse(response) {
    for (const href of response.css('a::attr(href)').getall()) {
      yield response.follow(href, { callback: this.product, cbKwargs: { id: Number(href.split('/').at(-1)) } });
    }
  }
  *product(response, { id }) {
    yield { id, price: response.css('.price::text').get() };
  }`;

export const productPage = (id) => `<p class="price">${id}.50</p>`;

/**
 * Serves `/` with links to `state.count` pages, each answered by `state.page(id, request)`; a test may change both.
 * `run`, `start` and `startShared` crawl it with the spider `shop`.
 */
export async function catalogue(
  t,
  { count = 20, page = productPage, spider = CATALOGUE_SPIDER, settings, files } = {},
) {
  const state = { count, page };
  const site = await serve(t, (request) => {
    if (request.path === '/robots.txt') return 404;
    if (request.path !== '/') return state.page(Number(request.path.split('/').at(-1)), request);
    return range(state.count)
      .map((id) => `<a href="/p/${id}">${id}</a>`)
      .join('');
  });
  const app = project(t, {
    'crawlers/shop.ts': spiderSource(spider, { imports: 'CloseSpider' }),
    'settings.json': JSON.stringify(settings ?? {}),
    ...files,
  });
  const words = (more) => ['shop', '-a', `url=${site.url()}`, ...more];
  return {
    state,
    site,
    app,
    run: (...more) => app.run(words(more)),
    start: (...more) => app.start(words(more)),
    startShared: (...more) => app.startShared(words(more)),
    ids: () => app.sql('SELECT id FROM shop ORDER BY id').map(({ id }) => id),
  };
}

/** Asserts the exit code, with the log as the message, and gives the log. */
export function expectExit({ code, signal, stderr }, expected) {
  assert.equal(code, expected, `It ended with ${signal ?? code}, not ${expected}:\n${stderr}`);
  return stderr;
}

export async function until(condition) {
  const deadline = Date.now() + 60_000;
  while (!condition()) {
    assert.ok(Date.now() < deadline, `never happened: ${condition}`);
    await sleep(5);
  }
}
