import { printable } from '../../log/printable.ts';
import { listSpiders } from '../../project/find-spiders.ts';
import { PACKAGE_DIR } from '../../version.ts';
import { defineCommand } from '../command.ts';
import { sourcesFor } from '../job-options.ts';

export const command = defineCommand({
  operands: [],
  options: {},
  examples: ['crawl list'],

  async run() {
    const own = await listSpiders((await sourcesFor({})).projectDir);
    if (own.length === 0) {
      process.stderr.write('This folder has no spiders in crawlers/. These examples come with crawlpipe:\n');
    }
    for (const listing of own.length > 0 ? own : await listSpiders(PACKAGE_DIR)) {
      if ('spider' in listing) process.stdout.write(`${listing.spider.name}\n`);
      else process.stderr.write(`broken: ${printable(listing.problem)}\n`);
    }
    return 0;
  },
});
