import type { Cookie, CookieJar, MemoryCookieStore, SerializedCookie } from 'tough-cookie';
import { lazyLibrary } from '../../lazy-library.ts';
import type { BrowserCookie } from '../transport.ts';

// RFC 6265, 6.1 sets the least that must be kept; these are Chromium's limits.
const MAX_COOKIES = 180;
const MAX_COOKIE_LENGTH = 4096 + 1024;
const MAX_AGE_SECS = 400 * 24 * 60 * 60;
const SAME_SITE: Record<string, BrowserCookie['sameSite']> = { strict: 'Strict', none: 'None' };

const toughCookie = lazyLibrary<typeof import('tough-cookie')>('tough-cookie');

/** The name under which hosts can share cookies, such as `example.co.uk`. */
export function siteOf(hostname: string): string {
  return toughCookie().getPublicSuffix(hostname, { allowSpecialUseDomain: true, ignoreError: true }) ?? hostname;
}

/** A browser sends UTF-8, and header text holds one byte a character. */
export function toHeaderText(text: string): string {
  return Buffer.from(text).toString('latin1');
}

function fromHeaderText(text: string): string {
  return Buffer.from(text, 'latin1').toString();
}

/** The cookies of one site. */
export class SiteJar {
  readonly #store: MemoryCookieStore = new (toughCookie().MemoryCookieStore)();
  readonly #jar: CookieJar = new (toughCookie().CookieJar)(this.#store, { looseMode: true });

  constructor(saved: readonly SerializedCookie[] = []) {
    for (const data of saved) this.#store.putCookie(toughCookie().Cookie.fromJSON(data) as Cookie, () => {});
  }

  cookiesFor(url: string): Cookie[] {
    return this.#jar.getCookiesSync(url, { sort: true });
  }

  /** Takes a `Set-Cookie` header. Like a browser, it passes over one that is invalid or for another site. */
  receive(header: string, url: string): void {
    const cookie = header.length <= MAX_COOKIE_LENGTH && toughCookie().Cookie.parse(header, { loose: true });
    if (!cookie) return;
    if (typeof cookie.maxAge === 'number') {
      // tough-cookie would count Max-Age from the cookie's last use.
      cookie.expires = new Date(cookie.maxAge > 0 ? Date.now() + Math.min(cookie.maxAge, MAX_AGE_SECS) * 1000 : 0);
      cookie.maxAge = null;
    }
    this.#jar.setCookieSync(cookie, url, { ignoreError: true });
  }

  receiveFromBrowser({ name, value, domain, path, expires, httpOnly, secure, sameSite }: BrowserCookie): void {
    const cookie = new (toughCookie().Cookie)({
      key: toHeaderText(name),
      value: toHeaderText(value),
      domain: domain.replace(/^\.|[[\]]/g, ''),
      hostOnly: !domain.startsWith('.'),
      path,
      expires: expires < 0 ? 'Infinity' : new Date(expires * 1000),
      httpOnly,
      secure,
      sameSite: sameSite.toLowerCase(),
    });
    this.#store.putCookie(cookie, () => {});
  }

  forBrowser(): BrowserCookie[] {
    return this.#prune().map((cookie) => ({
      name: fromHeaderText(cookie.key),
      value: fromHeaderText(cookie.value),
      domain: `${cookie.hostOnly ? '' : '.'}${cookie.domain}`,
      path: cookie.path ?? '/',
      expires: cookie.expires instanceof Date ? cookie.expires.getTime() / 1000 : -1,
      httpOnly: cookie.httpOnly,
      secure: cookie.secure,
      sameSite: SAME_SITE[cookie.sameSite ?? ''] ?? 'Lax',
    }));
  }

  toSaved(): SerializedCookie[] {
    return this.#prune().map((cookie) => cookie.toJSON());
  }

  /** Removes the cookies that have expired and the oldest beyond the limit, and gives the rest. */
  #prune(): Cookie[] {
    let all: Cookie[] = [];
    this.#store.getAllCookies((_error, cookies = []) => {
      all = cookies;
    });
    const kept = new Set(all.filter((cookie) => cookie.TTL() > 0).slice(-MAX_COOKIES));
    for (const cookie of all) {
      if (!kept.has(cookie)) this.#store.removeCookie(cookie.domain ?? '', cookie.path ?? '', cookie.key, () => {});
    }
    return [...kept];
  }
}
