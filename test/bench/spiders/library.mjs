// Runs a spider through the library. Usage: node library.mjs await|iterate SPIDER_FILE START_URL SETTINGS_JSON OUT.jsonl
import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { crawl } from 'crawlpipe';

const [style, spiderFile, url, settingsJson, output] = process.argv.slice(2);
const settings = JSON.parse(settingsJson);
const { default: spider } = await import(spiderFile);
const options = { args: { url } };

async function* lines() {
  for await (const item of crawl(spider, settings, options)) yield `${JSON.stringify(item)}\n`;
}

if (style === 'await') await crawl(spider, { ...settings, FEEDS: { [output]: {} } }, options);
else await pipeline(lines, createWriteStream(output));
