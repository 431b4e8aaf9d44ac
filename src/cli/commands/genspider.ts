import { relative } from 'node:path';
import { UsageError } from '../../errors.ts';
import { listSpiders } from '../../project/find-spiders.ts';
import { didYouMean } from '../../suggest.ts';
import { defineCommand } from '../command.ts';
import { isCommandName } from '../registry.ts';
import { createModule, namesFor } from '../scaffold/new-module.ts';
import { SPIDER_TEMPLATES } from '../scaffold/spider-templates.ts';

const TEMPLATES = Object.keys(SPIDER_TEMPLATES);

/** Such hosts seldom have a certificate. */
const LOCAL_HOST = /^(localhost|127(\.\d+){3}|\[::1\])([:/]|$)/i;

export const command = defineCommand({
  operands: ['<name>', '<domain or url>'],
  options: {
    template: { type: 'string', short: 't', value: 'NAME', help: `${TEMPLATES.join(', ')}. Default: plain` },
  },
  examples: ['crawl genspider shop shop.example', 'crawl genspider news https://news.example/sitemap.xml -t sitemap'],

  async run([given = '', address = ''], { template = 'plain' }) {
    const write = templateNamed(template);
    const names = namesFor(given, 'Spider');
    const source = write({ ...names, url: urlOf(address) });
    const namesake = (await listSpiders(process.cwd())).find(
      (found) => 'spider' in found && found.spider.name === names.name,
    );
    if (namesake !== undefined) {
      throw new UsageError(`The spider ${names.name} already exists, in ${relative('', namesake.file)}.`);
    }
    const path = createModule('crawlers', names.stem, source);
    process.stdout.write(
      `created ${path}\n\nNext: npx crawl ${isCommandName(names.stem) ? 'run ' : ''}${names.stem} --limit 10\n`,
    );
    return 0;
  },
});

function templateNamed(given: string) {
  // Scrapy calls the plain one basic.
  const name = given === 'basic' ? 'plain' : given;
  const template = TEMPLATES.includes(name) ? SPIDER_TEMPLATES[name] : undefined;
  if (template !== undefined) return template;
  throw new UsageError(
    `There is no template ${name}.${didYouMean(name, TEMPLATES) || ` Use ${TEMPLATES.join(', ')}.`}`,
  );
}

function urlOf(given: string): URL {
  const address = given.trim();
  const hasScheme = /^[a-z][a-z\d+.-]*:\/\//i.test(address);
  const likelyScheme = LOCAL_HOST.test(address) ? 'http' : 'https';
  const url = URL.parse(hasScheme ? address : `${likelyScheme}://${address}`);
  if (url !== null && /^https?:$/.test(url.protocol)) return url;
  throw new UsageError(`Expected a domain such as shop.example, or an http or https URL, got "${given}".`);
}
