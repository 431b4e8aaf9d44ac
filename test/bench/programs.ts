// Command lines of crawlpipe and its peers. A crawler writes its items to OUTPUT.
import { join } from 'node:path';
import { ROOT, shared } from '../support/needs.ts';
import { CRAWL } from '../support/project.ts';
import { crawlee, PYTHON, scrapy } from './tools.ts';

export const OUTPUT = 'items.jsonl';

/** What the peers' programs set too. Everything else is at its default, the journal and robots.txt included. */
const CONCURRENCY = { CONCURRENT_REQUESTS: 64, CONCURRENT_REQUESTS_PER_DOMAIN: 64 };

export const PEERS = ['Scrapy', 'Crawlee'];

export const ownPeer = (name) => join(import.meta.dirname, 'peers', name);
export const sharedPeer = (name) => shared('bench', 'peers', name);

const spiderFile = (name) => join(import.meta.dirname, 'spiders', `${name}.mjs`);

const pairs = (flag, values) => Object.entries(values).flatMap(([name, value]) => [flag, `${name}=${value}`]);

/** The `setUp` of a program whose runs are all alike. */
export const always = (command, check) => () => ({ command, check });

export const crawl = (...args) => [process.execPath, CRAWL, ...args];

export function crawlSpider(name, args, { settings = {}, flags = ['-o', OUTPUT] } = {}) {
  return crawl(spiderFile(name), ...pairs('-a', args), ...pairs('-s', { ...CONCURRENCY, ...settings }), ...flags);
}

/** `style` is `await` or `iterate`. */
export function crawlAsLibrary(name, url, style) {
  return [process.execPath, spiderFile('library'), style, spiderFile(name), url, JSON.stringify(CONCURRENCY), OUTPUT];
}

export function scrapyPeer(script, args, check) {
  const setUp = always([PYTHON, script, ...args, OUTPUT], check);
  return { label: 'Scrapy', isPeer: true, isSlow: true, needs: [scrapy], setUp };
}

export function crawleePeer(script, args, check) {
  const findingCrawlee = ['env', `NODE_PATH=${join(ROOT, 'node_modules')}`];
  const setUp = always([...findingCrawlee, process.execPath, script, ...args, OUTPUT], check);
  return { label: 'Crawlee', isPeer: true, isSlow: true, needs: [crawlee], setUp };
}
