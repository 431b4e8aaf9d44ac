import { UsageError } from '../errors.ts';
import { DAY_MS } from '../time.ts';
import { decode } from './decoding.ts';
import { fetchableUrl } from './links.ts';
import { methodOf } from './method-of.ts';
import { anyOf, type Pattern } from './patterns.ts';
import { Request, type RequestOptions } from './request.ts';
import type { Response } from './response.ts';
import { mayBeSitemap, readSitemap, type SitemapEntry, sitemapsInRobots } from './sitemap.ts';
import { type Output, PREPARE_START, Spider, type StartOutput } from './spider.ts';
import type { SpiderTable } from './spider-table.ts';

const SINCE_IGNORED =
  'sitemapSince is ignored, because a table or a group of a merge key is replaced as a whole and would lose the rows of ' +
  'the pages that are left out. If that is intended, or each group comes from one page, leave them out in sitemapFilter().';

/** A pattern for URLs, and the method, or its name, that gets their pages. */
export type SitemapRule = readonly [Pattern, NonNullable<RequestOptions['callback']>];

/** Whether the spider leaves unchanged pages out, so that its run cannot tell what is gone. */
export function isNarrowed(spider: Spider): boolean {
  return spider instanceof SitemapSpider && spider.sitemapSince !== undefined && !replacesRows(spider);
}

/**
 * Crawls the pages that sitemaps list.
 *
 * @example
 * sitemapUrls = ['https://shop.example/robots.txt'];
 * sitemapRules: SitemapRule[] = [['/product/', this.product]];
 */
export class SitemapSpider extends Spider {
  /** Sitemaps, indexes of sitemaps, or robots.txt files that name them. Default: `startUrls`. */
  sitemapUrls: readonly string[] = [];
  /** The first rule that matches takes a page. A page that matches none is left out. */
  sitemapRules: readonly (SitemapRule | readonly SitemapRule[number][])[] = [['', 'parse']];
  /** Which sitemaps of an index are read. */
  sitemapFollow: readonly Pattern[] = [''];
  /** Whether to fetch each page's versions in other languages too. */
  sitemapAlternateLinks = false;
  /** Leaves out the pages whose `lastmod` is earlier. Pages without one are kept, and all are under `replace` or a merge key. */
  sitemapSince?: Date | string;

  override start(): StartOutput {
    const urls = this.sitemapUrls.length > 0 ? this.sitemapUrls : this.startUrls;
    return urls.map((url) => new Request(url, { callback: 'parseSitemap' }));
  }

  override [PREPARE_START](): string {
    for (const [, callback] of this.sitemapRules as SitemapRule[]) methodOf(this, callback);
    this.#sinceMs();
    if (this.sitemapSince !== undefined && !isNarrowed(this)) this.logger.warning(SINCE_IGNORED);
    return 'parseStartPage';
  }

  /** A spider's own `start()` may give ordinary pages beside its sitemaps. */
  protected parseStartPage(response: Response, cbKwargs?: object): Output | Promise<Output> {
    const isPage = this.parse !== Spider.prototype.parse && !mayBeSitemap(response);
    return isPage ? this.parse(response, cbKwargs) : this.parseSitemap(response);
  }

  /** Chooses among the entries of each sitemap and each index. */
  sitemapFilter(entries: SitemapEntry[]): Iterable<SitemapEntry> {
    return entries;
  }

  /** The callback for a sitemap or a robots.txt. */
  *parseSitemap(response: Response): Generator<Request> {
    if (/\/robots\.txt(?:$|\?)/.test(response.url)) {
      // The file is UTF-8 by its standard, and a stray byte in a comment does no harm.
      const urls = sitemapsInRobots(decode(response.body, response.encoding));
      if (urls.length === 0) throw new Error(`${response.url} names no sitemap. Put the sitemap's URL in sitemapUrls.`);
      yield* response.followAll({ urls, callback: 'parseSitemap' });
      return;
    }

    const { isIndex, entries } = readSitemap(response, this.settings.DOWNLOAD_MAXSIZE);
    const rules: readonly SitemapRule[] = isIndex
      ? this.sitemapFollow.map((pattern) => [pattern, 'parseSitemap'])
      : (this.sitemapRules as SitemapRule[]);
    const routes = rules.map(([pattern, callback]) => ({ matches: anyOf(pattern), callback }));
    // An index dates its files, not their pages, and sites often fail to update it.
    const sinceMs = isIndex || !isNarrowed(this) ? Number.NEGATIVE_INFINITY : this.#sinceMs();

    for (const entry of this.sitemapFilter(entries.filter(({ lastmod }) => !(latestMs(lastmod) < sinceMs)))) {
      const alternates = this.sitemapAlternateLinks ? (entry.alternate ?? []) : [];
      for (const link of [entry.loc, ...alternates]) {
        const url = fetchableUrl(link, { url: response.url, baseUrl: response.url, encoding: 'utf-8' });
        const route = url && routes.find(({ matches }) => matches(url));
        if (route) {
          yield new Request(url, { callback: route.callback, meta: entry.lastmod ? { lastmod: entry.lastmod } : {} });
        }
      }
    }
  }

  #sinceMs(): number {
    if (this.sitemapSince === undefined) return Number.NEGATIVE_INFINITY;
    const since = this.sitemapSince;
    const time = since instanceof Date || /^\d{4}-\d\d-\d\d/.test(since) ? new Date(since).getTime() : Number.NaN;
    if (Number.isNaN(time)) throw new UsageError(`sitemapSince must be a date such as 2024-01-31, got ${since}.`);
    return time;
  }
}

function replacesRows({ settings: { WRITE_MODE, MERGE_KEY }, tables = {} }: Spider): boolean {
  const all: SpiderTable[] = [{}, ...Object.values(tables)];
  return all.some(
    ({ writeMode = WRITE_MODE, mergeKey = MERGE_KEY }) =>
      writeMode === 'replace' || (writeMode === 'upsert' && mergeKey.length > 0),
  );
}

/** The last moment that a `lastmod` may stand for, or NaN where that is unknown. */
function latestMs(lastmod = ''): number {
  if (/^\d{4}-\d\d-\d\d$/.test(lastmod)) return Date.parse(lastmod) + DAY_MS - 1;
  return /^\d{4}-\d\d-\d\d/.test(lastmod) ? Date.parse(lastmod) : Number.NaN;
}
