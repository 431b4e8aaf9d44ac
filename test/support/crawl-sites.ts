import { project } from './project.ts';

const SPIDER = `import { Request, Spider } from 'crawlpipe';
export default class extends Spider {
  name = 'sites';
  *start() {
    for (const { url, ...options } of this.settings.STARTS) yield new Request(url, { ...options, errback: this.failed });
  }
  *parse(response) {
    yield { url: response.url, text: response.text };
    for (const href of response.css('a::attr(href)').getall()) yield response.follow(href);
  }
  *failed({ request, reason }) {
    yield { url: request.url, reason };
  }
}`;

/**
 * Runs the real command from `starts`, which are URLs or a request's options with `url`, and follows every link. Its
 * `items` are `{ url, text }` for a page and `{ url, reason }` for a start request that failed.
 */
export async function crawlSites(t, starts, { settings = {}, env = {} } = {}) {
  const STARTS = starts.map((start) => (typeof start === 'string' ? { url: start } : start));
  const app = project(t, { 'crawlers/sites.js': SPIDER, 'settings.json': JSON.stringify({ ...settings, STARTS }) });
  let runs = 0;

  async function again(...args) {
    const file = `run${++runs}.jsonl`;
    const result = await app.run(['sites', '-o', file, ...args], { env });
    return { ...result, items: app.exists(file) ? app.jsonLines(file) : [], app, again };
  }
  return again();
}
