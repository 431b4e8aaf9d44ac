import type { RequestData } from '../../spider/request-data.ts';

const SCRAPY_SPELLINGS = {
  downloadTimeout: 'download_timeout',
  downloadMaxsize: 'download_maxsize',
  dontObeyRobotstxt: 'dont_obey_robotstxt',
  dontMergeCookies: 'dont_merge_cookies',
  dontCache: 'dont_cache',
  refreshCache: 'refresh_cache',
} as const;

type MetaName = keyof typeof SCRAPY_SPELLINGS;

/** A key of `meta`, in camelCase or as Scrapy spells it. */
export function metaOf({ meta }: RequestData, name: MetaName): unknown {
  return meta === undefined ? undefined : (meta[name] ?? meta[SCRAPY_SPELLINGS[name]]);
}
