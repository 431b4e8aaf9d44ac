// Parts of normalised URLs. They are cut out as text, since parsing a URL again for each part would slow every request.
import { unescape as percentDecode } from 'node:querystring';

/** The unit of pacing: host and port of a normalised URL, or the empty text for a local file. */
export function hostOf(url: string): string {
  const start = url.indexOf('//') + 2;
  const authority = url.slice(start, url.indexOf('/', start));
  return authority.slice(authority.indexOf('@') + 1);
}

export function originOf(url: string): string {
  return url.slice(0, url.indexOf('//') + 2) + hostOf(url);
}

/** The host without its port, and an IPv6 address without its brackets. */
export function hostnameOf(url: string): string {
  const host = hostOf(url);
  if (host.startsWith('[')) return host.slice(1, host.indexOf(']'));
  const colon = host.indexOf(':');
  return colon < 0 ? host : host.slice(0, colon);
}

/** The path with the query. */
export function pathOf(url: string): string {
  const fragment = url.indexOf('#');
  return url.slice(url.indexOf('/', url.indexOf('//') + 2), fragment < 0 ? undefined : fragment);
}

/** The value of an `Authorization` header for the user and password in a URL, if it has any. */
export function basicAuthorizationOf(url: string): string | undefined {
  if (!url.includes('@')) return undefined;
  const { username, password } = new URL(url);
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(percentDecode(`${username}:${password}`)).toString('base64')}`;
}

export function withoutCredentials(url: string): string {
  return url.includes('@') ? url.replace(/^(https?:\/\/)[^/]*@/, '$1') : url;
}

export function hasCredentials(url: string): boolean {
  return withoutCredentials(url) !== url;
}

/** Gives a URL the user and password of `source`, if it stays in that origin and has none of its own. */
export function withCredentialsOf(source: string, url: string): string {
  if (!hasCredentials(source) || hasCredentials(url) || !staysInOrigin(source, url)) return url;
  const { username, password } = new URL(source);
  return Object.assign(new URL(url), { username, password }).href;
}

/** Whether what was meant for one URL may go to another: the same origin, or its upgrade to https. */
export function staysInOrigin(from: string, to: string): boolean {
  return hostOf(from) === hostOf(to) && !isDowngrade(from, to);
}

export function isDowngrade(from: string, to: string): boolean {
  return from.startsWith('https:') && !to.startsWith('https:');
}

/** Header bytes arrive as Latin-1. Escaping them one by one gives the server its own bytes back, in any charset. */
export function escapeHeaderBytes(url: string): string {
  return url.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
}
