import { UsageError } from '../../errors.ts';

export interface ServerUrl {
  readonly url: URL;
  /** Without the brackets of an IPv6 address. */
  readonly host: string;
  readonly user: string;
  readonly password: string;
  readonly database: string;
  /** Host, port and database, for messages. */
  readonly place: string;
  readonly secrets: readonly string[];
}

/** Reads `scheme://user:password@host:port/database`. Its error never repeats the address. */
export function parseServerUrl(text: string): ServerUrl {
  try {
    // With a socket, the host may be left out: `postgres://user@/shop?host=/run/postgresql`.
    const url = new URL(text.replace('@/', '@localhost/'));
    // A bare `/`, `?` or `#` in a password ends the host early, and would put the rest of it into messages.
    if (url.password === '' && url.port !== '' && url.search.includes('@')) throw new URIError();
    if (url.pathname.includes('@') || url.hash !== '') throw new URIError();

    const [user = '', password = '', database = ''] = [url.username, url.password, url.pathname.slice(1)].map(decode);
    const secrets = [password, url.password, url.searchParams.get('password') ?? ''];
    const host = url.hostname.replace(/^\[|\]$/g, '');
    return { url, host, user, password, database, place: `${url.host || 'localhost'}/${database}`, secrets };
  } catch {
    throw new UsageError(
      'SQL_URL is not of the form scheme://user:password@host:port/database. In a password, write / ? # as %2F %3F %23.',
    );
  }
}

/** Adds the parameters that choose where the tables are. Otherwise two schemas, or two sockets, would be one place. */
export function placeWith(place: string, choices: Readonly<Record<string, string | null | undefined>>): string {
  const given = Object.entries(choices).flatMap(([name, value]) => (value ? `${name} ${value}` : []));
  return given.length === 0 ? place : `${place} (${given.join(', ')})`;
}

// A percent sign that starts no escape stands for itself.
function decode(part: string): string {
  return decodeURIComponent(part.replace(/%(?![0-9a-f]{2})/gi, '%25'));
}
