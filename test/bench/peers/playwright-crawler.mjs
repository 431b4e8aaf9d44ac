// Crawlee's side of the rendered case. Usage: node playwright-crawler.mjs CHROMIUM ORIGIN PAGES OUT.jsonl
import { PlaywrightCrawler } from '@crawlee/playwright';
import { runCrawlee } from './run-crawlee.mjs';

const [executablePath, origin, pages] = process.argv.slice(2);

const args = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  // Some of Chromium's own requests outlive the flags above.
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

async function loadLess({ blockRequests }, navigation) {
  navigation.waitUntil = 'domcontentloaded';
  await blockRequests({ urlPatterns: ['.svg'] });
}

async function itemsOf({ page }) {
  await page.waitForSelector('.offer', { state: 'attached' });
  const item = await page.evaluate(() => ({
    title: document.querySelector('h1').textContent,
    offers: Array.from(document.querySelectorAll('.offer'), (offer) => offer.textContent),
  }));
  return [item];
}

await runCrawlee(PlaywrightCrawler, {
  urls: Array.from({ length: Number(pages) }, (_, page) => `${origin}/${page}.html`),
  concurrency: 8,
  itemsOf,
  launchContext: { launchOptions: { executablePath, args } },
  // Starting a second browser after 100 pages, as it would by default, only costs time here.
  browserPoolOptions: { useFingerprints: false, retireBrowserAfterPageCount: 500 },
  preNavigationHooks: [loadLess],
});
