// Runs a spider through the library. Usage: node library.mjs await|iterate SPIDER_FILE START_URL SETTINGS_JSON OUT.jsonl
import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { crawl } from 'crawlpipe';

const [style, spiderFile, url, settingsJson, output] = process.argv.slice(2);
const settings = JSON.parse(settingsJson);
const { default: Base } = await import(spiderFile);

class Started extends Base {
  startUrls = [url];
}

async function* lines() {
  for await (const item of crawl(Started, settings)) yield `${JSON.stringify(item)}\n`;
}

if (style === 'await') await crawl(Started, { ...settings, FEEDS: { [output]: {} } });
else await pipeline(lines, createWriteStream(output));
