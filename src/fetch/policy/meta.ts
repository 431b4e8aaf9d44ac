import type { Settings } from '../../settings/schema.ts';
import type { RequestData } from '../../spider/request-data.ts';

const SCRAPY_SPELLINGS = {
  downloadTimeout: 'download_timeout',
  downloadMaxsize: 'download_maxsize',
  dontObeyRobotstxt: 'dont_obey_robotstxt',
  dontMergeCookies: 'dont_merge_cookies',
  dontCache: 'dont_cache',
  refreshCache: 'refresh_cache',
  dontRetry: 'dont_retry',
  maxRetryTimes: 'max_retry_times',
  dontRedirect: 'dont_redirect',
  handleHttpStatusAll: 'handle_httpstatus_all',
  handleHttpStatusList: 'handle_httpstatus_list',
} as const;

type MetaName = keyof typeof SCRAPY_SPELLINGS;

/** A key of `meta`, in camelCase or as Scrapy spells it. */
export function metaOf({ meta }: Pick<RequestData, 'meta'>, name: MetaName): unknown {
  return meta === undefined ? undefined : (meta[name] ?? meta[SCRAPY_SPELLINGS[name]]);
}

/** How many more tries a request gets after its first. */
export function retriesFor(request: Pick<RequestData, 'meta'>, settings: Settings): number {
  if (!settings.RETRY_ENABLED || metaOf(request, 'dontRetry') === true) return 0;
  const own = metaOf(request, 'maxRetryTimes');
  return typeof own === 'number' ? own : settings.RETRY_TIMES;
}
