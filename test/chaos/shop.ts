// The site that is crawled, its spider, and what a faultless crawl of it gives.
import { setTimeout as sleep } from 'node:timers/promises';
import { range } from '../support/catalogue.ts';
import { spiderSource } from '../support/project.ts';
import { redirect, serve } from '../support/site.ts';

const ITEMS_PER_PAGE = 3;
const BULK_FROM = 100_000;

export const PROJECT_FILES = {
  // The padding makes the bulk page's output large enough to spill to the journal.
  'crawlers/shop.ts': spiderSource(`*parse(response) {
    const { links = [], ids = [], day } = response.json();
    yield* response.followAll({ urls: links });
    const padding = 'x'.repeat(1500);
    for (const id of ids) yield { id, day, padding };
  }`),
  'pipelines/unpad.ts': 'export default ({ id, day }) => ({ id, day });',
};

/** Yesterday's ids partly lie outside today's, so that append, upsert and replace all end differently. */
export const YESTERDAY = { day: 'yesterday', firstPage: -2, pageCount: 6, bulkCount: 0 };
export const TODAY = { day: 'today', firstPage: 0, pageCount: 200, bulkCount: 6000 };

function contentOf({ firstPage, pageCount, bulkCount }) {
  const pages = range(pageCount).map((index) => firstPage + index);
  const idsOn = (page) => range(ITEMS_PER_PAGE).map((index) => page * ITEMS_PER_PAGE + index);
  const next = (page) => firstPage + ((page - firstPage + 1) % pageCount);
  const links = pages.map((page) => (page % 5 === 0 ? `/moved/${page}` : `/page/${page}`));
  const secondLinks = pages.filter((page) => page % 20 === 1).map((page) => `/moved/${page}`);
  const bulk = [...range(bulkCount).map((index) => BULK_FROM + index), ...pages.map((page) => idsOn(page)[1])];
  // Each page repeats an item of the next one, and the bulk page one of every page.
  const idsByPath = new Map(pages.map((page) => [`/page/${page}`, [...idsOn(page), idsOn(next(page))[0]]]));
  idsByPath.set('/bulk', bulk);
  return { links: [...links.toSpliced(pageCount / 4, 0, '/bulk', '/gone'), ...secondLinks], secondLinks, idsByPath };
}

/** The rows as `id day`, and the summary's counts. */
export function expectedOf(edition) {
  const { links, secondLinks, idsByPath } = contentOf(edition);
  const yielded = [...idsByPath.values()].flat();
  const ids = [...new Set(yielded)];
  const [requests, skipped] = [links.length + 1, secondLinks.length];
  return {
    rows: ids.map((id) => `${id} ${edition.day}`),
    summary: [
      `requests: ${requests} = ${requests - 1 - skipped} ok + 1 failed + ${skipped} skipped`,
      `items: ${yielded.length} = ${ids.length} exported + ${yielded.length - ids.length} dropped + 0 rejected`,
    ],
  };
}

export async function serveShop(scope, faults) {
  let edition;
  let content;
  const site = await serve(scope, async ({ path }, response) => {
    if (path === '/robots.txt') return 404;
    await sleep(40);
    const fault = faults.roll('site', 0.03, ['503', 'reset', 'cut']);
    if (fault === '503') return 503;
    if (fault === 'reset') return void response.destroy();
    if (fault === 'cut')
      return void response.writeHead(200, { 'content-length': 99 }).write('{', () => response.destroy());

    if (path === '/') return JSON.stringify({ links: content.links });
    if (path.startsWith('/moved/')) return redirect(path.replace('moved', 'page'));
    return content.idsByPath.has(path) ? JSON.stringify({ ids: content.idsByPath.get(path), day: edition.day }) : 404;
  });
  function show(shown) {
    edition = shown;
    content = contentOf(shown);
  }
  return { ...site, show };
}
