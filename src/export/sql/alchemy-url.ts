import { unescape as percentDecode } from 'node:querystring';
import { UsageError } from '../../errors.ts';

export interface AlchemyUrl {
  readonly user: string;
  readonly password: string;
  readonly host: string;
  readonly port: string;
  readonly database: string;
  /** By name, in lower case. */
  readonly options: Map<string, string>;
}

const LOGIN = '(?:(?<user>[^:/?]*)(?::(?<password>.*))?@)?';
const PLACE = String.raw`(?:\[(?<address>[^\]]+)\]|(?<host>[^:/?@]*))(?::(?<port>\d+))?`;
const PARTS = new RegExp(`^[^:]+://${LOGIN}${PLACE}(?:/(?<database>[^?]*))?(?:\\?(?<query>.*))?$`, 's');

/** Reads a URL as SQLAlchemy writes it. `URL` refuses some of those, such as `host\INSTANCE` or a `#` in a password. */
export function readAlchemyUrl(url: string, example: string): AlchemyUrl {
  const parts = PARTS.exec(url.trim())?.groups;
  if (!parts) throw new UsageError(`SQL_URL is not a valid address. Expected one like ${example}`);

  const part = (name: string) => percentDecode(parts[name] ?? '');
  return {
    user: part('user'),
    password: part('password'),
    host: part('address') || part('host'),
    port: part('port'),
    database: part('database'),
    options: new Map([...new URLSearchParams(parts.query)].map(([name, value]) => [name.toLowerCase(), value])),
  };
}
