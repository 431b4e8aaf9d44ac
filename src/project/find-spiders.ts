import { existsSync, readdirSync } from 'node:fs';
import { basename, extname, join, relative, resolve } from 'node:path';
import { inspect } from 'node:util';
import { messageOf, UsageError } from '../errors.ts';
import { describeError } from '../log/describe-error.ts';
import { Spider } from '../spider/spider.ts';
import { didYouMean } from '../suggest.ts';
import { PACKAGE_DIR } from '../version.ts';
import { settleMembers } from './member-names.ts';
import { importUserModule, isFile, MODULE_EXTENSIONS } from './user-module.ts';

export type Arguments = Readonly<Record<string, string>>;

export type SpiderClass = new (args?: Arguments) => Spider;

export interface FoundSpider {
  readonly spider: Spider;
  /** Left out for a class that was handed to the library. */
  readonly file?: string;
}

export type SpiderListing = { readonly file: string } & ({ readonly spider: Spider } | { readonly problem: string });

/** Finds a spider by path, by name in the project's `crawlers/`, or among the examples. */
export async function findSpider(
  nameOrPath: string,
  args: Arguments,
  projectDir: string,
  otherNames: readonly string[] = [],
): Promise<FoundSpider> {
  if (MODULE_EXTENSIONS.includes(extname(nameOrPath))) {
    const file = resolve(projectDir, nameOrPath);
    if (!isFile(file)) throw new UsageError(`The spider file ${nameOrPath} does not exist.`);
    return loadSpider(file, args, projectDir);
  }

  const known = new Set<string>();
  for (const dir of new Set([projectDir, PACKAGE_DIR])) {
    // The file of that name usually holds it, and then no other spider's code runs.
    const likely = spiderFiles(dir).find((file) => stemOf(file) === nameOrPath);
    const candidate = likely === undefined ? undefined : await loadSpider(likely, args, projectDir);
    if (candidate?.spider.name === nameOrPath) return candidate;

    const spiders = (await listSpiders(dir, args)).filter((listing) => 'spider' in listing);
    const named = spiders.filter(({ spider }) => spider.name === nameOrPath);
    if (named.length > 1) {
      const files = named.map(({ file }) => relative(projectDir, file)).join(' and ');
      throw new UsageError(`${files} share the name ${nameOrPath}. Rename one, or give its path.`);
    }
    const found = named[0] ?? candidate;
    if (found !== undefined) return found;
    for (const { spider } of spiders) known.add(spider.name);
  }
  const advice =
    didYouMean(nameOrPath, [...known, ...otherNames]) || ' `crawl list` shows the spiders, and broken files.';
  throw new UsageError(`There is no spider or command named ${nameOrPath}.${advice}`);
}

/** Every file in a project's `crawlers/`, with its spider or with why it has none. */
export async function listSpiders(projectDir: string, args: Arguments = {}): Promise<SpiderListing[]> {
  const listings: SpiderListing[] = [];
  for (const file of spiderFiles(projectDir)) {
    listings.push(await loadSpider(file, args, projectDir).catch((error) => ({ file, problem: messageOf(error) })));
  }
  return listings;
}

export function createSpider(spiderClass: SpiderClass, args: Arguments, defaultName = spiderClass?.name): Spider {
  if (!isSpiderClass(spiderClass)) {
    throw new UsageError(`Expected a class that extends Spider, got ${inspect(spiderClass, { depth: -1 })}.`);
  }
  try {
    const spider = new spiderClass(args);
    spider.name ||= defaultName;
    settleMembers(spider);
    // A constructor of the user's may not have passed the arguments on.
    return Object.assign(spider, { args: { ...args, ...spider.args } });
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError(`The spider ${defaultName} cannot be created: ${describeError(error)}`);
  }
}

async function loadSpider(file: string, args: Arguments, projectDir: string): Promise<Required<FoundSpider>> {
  const module = await importUserModule(file, projectDir);
  const spiderClass = [module.default, ...Object.values(module)].find(isSpiderClass);
  if (spiderClass === undefined) {
    const name = relative(projectDir, file);
    if (Object.values(module).some(extendsForeignSpider)) {
      throw new UsageError(`${name} imports another copy of crawlpipe. Run \`npx crawl\` in the file's own project.`);
    }
    throw new UsageError(`${name} exports no spider. Write: export default class MySpider extends Spider { … }`);
  }
  return { spider: createSpider(spiderClass, args, stemOf(file)), file };
}

function spiderFiles(projectDir: string): string[] {
  const dir = join(projectDir, 'crawlers');
  const names = existsSync(dir) ? readdirSync(dir).sort() : [];
  return names
    .filter((name) => MODULE_EXTENSIONS.includes(extname(name)) && !/^[._]|\.(d|test|spec)\.\w+$/.test(name))
    .map((name) => join(dir, name));
}

function stemOf(file: string): string {
  return basename(file, extname(file));
}

function isSpiderClass(value: unknown): value is SpiderClass {
  return typeof value === 'function' && value.prototype instanceof Spider;
}

/** Node itself loads a JavaScript module, and gives it the nearest installed crawlpipe. */
function extendsForeignSpider(value: unknown): boolean {
  if (typeof value !== 'function') return false;
  const parent: unknown = Object.getPrototypeOf(value);
  const isForeign = typeof parent === 'function' && parent.name === Spider.name && parent !== Spider;
  return isForeign || extendsForeignSpider(parent);
}
