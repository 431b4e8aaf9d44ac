import { outputIs } from '../checks.ts';
import { listOf, madeUp } from '../made-up.ts';
import { startNginx, writePage } from '../nginx.ts';
import { always, crawleePeer, crawlSpider, ownPeer } from '../programs.ts';
import { fasterThan } from '../targets.ts';
import { chromium, nginx, playwright } from '../tools.ts';

const IMAGES_A_PAGE = 6;

const APP = `${listOf(3000, (index) => `function part${index}(value) { return value * ${index}; }`).join('\n')}
fetch('/data/' + document.body.dataset.id + '.json').then((reply) => reply.json()).then(({ title, offers }) => {
  const list = offers.map((offer) => '<li class="offer">' + offer + '</li>').join('');
  document.querySelector('main').innerHTML = '<h1>' + title + '</h1><ul>' + list + '</ul>';
});`;

/** Gives the expected items. */
function writeApp(bench) {
  const { words } = madeUp(bench.seed);
  writePage(bench, 'assets/app.js', APP);
  writePage(bench, 'assets/app.css', '.offer { color: teal }');
  writePage(bench, 'photo.svg', `<svg xmlns="http://www.w3.org/2000/svg"><text>${words(3000)}</text></svg>`);
  return listOf(bench.size, (id) => {
    const item = { title: `${id} ${words(3)}`, offers: listOf(30, () => words(4)) };
    const images = listOf(IMAGES_A_PAGE, (index) => `<img src="/photo.svg?${id}-${index}">`);
    const html = `<!DOCTYPE html><meta charset="utf-8"><link rel="stylesheet" href="/assets/app.css">
<body data-id="${id}"><main></main>${images.join('')}<script src="/assets/app.js"></script>`;
    writePage(bench, `${id}.html`, html);
    writePage(bench, `data/${id}.json`, JSON.stringify(item));
    return item;
  });
}

export const rendered = {
  name: 'rendered',
  about:
    'Pages a second. A script fills each page from JSON. Both crawlers block images and keep 8 pages open. CPU and memory miss part of Chromium.',
  sizes: { large: 200, small: 40, tiny: 8 },
  needs: [nginx, chromium, playwright],

  async prepare(bench) {
    const check = outputIs(writeApp(bench));
    const origin = await startNginx(bench);
    const settings = { BROWSER_EXECUTABLE: chromium.path };
    const ours = crawlSpider('rendered', { origin, pages: bench.size }, { settings });
    const peer = crawleePeer(ownPeer('playwright-crawler.mjs'), [chromium.path, origin, bench.size], check);
    return [
      { label: 'crawl', setUp: always(ours, check), isSlow: true, targets: [fasterThan(['PlaywrightCrawler'], 1.5)] },
      { ...peer, label: 'PlaywrightCrawler' },
    ].map((program) => ({ ...program, count: bench.size }));
  },
};
