import { lazyLibrary } from '../../lazy-library.ts';

const robotsParser = lazyLibrary<typeof import('robots-parser').default>('robots-parser');

/** RFC 9309 asks for at least 500 KiB to be read. */
const MAX_BYTES = 512 * 1024;
const MAX_CRAWL_DELAY_SECS = 24 * 60 * 60;
const DIRECTIVE = /^[ \t]*(user-agent|allow|disallow|crawl-delay)[ \t]*:[ \t]*([^#]*)/i;
const PRODUCT_TOKEN = /^[a-z_-]+/i;

export interface RobotsRules {
  readonly crawlDelayMs: number;
  /** Takes a path with its query. */
  allows(path: string): boolean;
}

/** The lines of a robots.txt that bind one crawler: those of its own groups, or else of the groups for `*`. */
export function linesFor(userAgent: string, body: Uint8Array | string): string {
  const lines = Buffer.from(body)
    .toString('utf8', 0, MAX_BYTES)
    .replace(/^[\uFEFF\uFFFD]+/, '')
    .split(/[\r\n]+/);
  // The limit may have cut the last line into a wider rule.
  if (body.length > MAX_BYTES) lines.pop();

  const groups = new Map<string, string[]>([['*', []]]);
  const ownName = nameIn(userAgent);
  let names = new Set<string>();
  let isInRules = false;
  for (const line of lines) {
    const [, field, value = ''] = DIRECTIVE.exec(line) ?? [];
    if (field?.toLowerCase() === 'user-agent') {
      if (isInRules) names = new Set();
      isInRules = false;
      const name = /^\*(\s|$)/.test(value) ? '*' : tokenOf(value);
      if (name !== ownName && name !== '*') continue;
      names.add(name);
      if (!groups.has(name)) groups.set(name, []);
    } else if (field) {
      isInRules = true;
      if (value.trim()) for (const name of names) groups.get(name)?.push(`${field}: ${value.trim()}`);
    }
  }
  return (groups.get(ownName) ?? groups.get('*') ?? []).join('\n');
}

/** Compiles what `linesFor` gave. */
export function compileRules(lines: string): RobotsRules {
  if (lines === '') return { crawlDelayMs: 0, allows: () => true };
  const parse = robotsParser();
  const rules = parse('http://site/robots.txt', `user-agent: *\n${lines}`);
  // Most paths do not begin like any ban, and need no further look.
  const banStarts = [...lines.matchAll(/^disallow: ([\w/.-]*)/gim)].map(([, start = '']) => start);
  return {
    crawlDelayMs: Math.min(Math.max(rules.getCrawlDelay() ?? 0, 0), MAX_CRAWL_DELAY_SECS) * 1000,
    allows: (path) =>
      !banStarts.some((start) => path.startsWith(start)) ||
      path === '/robots.txt' ||
      rules.isAllowed(`http://site${path}`) === true,
  };
}

/** Crawlers that pose as `Mozilla/5.0 (compatible; Name/1.0)` go by the inner name. */
function nameIn(userAgent: string): string {
  return tokenOf(/compatible; *(.+)/.exec(userAgent)?.[1] ?? userAgent) || '*';
}

function tokenOf(text: string): string {
  return PRODUCT_TOKEN.exec(text)?.[0].toLowerCase() ?? '';
}
