import type { Client } from 'pg';
import { DestinationError } from '../../../delivery/destination.ts';
import { messageOf } from '../../../errors.ts';
import { loadOptionalPeer } from '../../../optional-peer.ts';
import type { SqlDialect } from '../dialect.ts';
import { narrowInteger } from '../query-values.ts';
import { parseServerUrl, placeWith } from '../server-url.ts';
import { codeOf } from '../sql-error.ts';
import { doubleQuote, escapedLiteral, limitClause } from '../standard-sql.ts';
import { readAddress } from './postgres-address.ts';
import { classify, PostgresConnection } from './postgres-connection.ts';
import { PostgresSession } from './postgres-session.ts';
import { CAPABILITIES, typeOf } from './postgres-types.ts';

const CONNECT_TIMEOUT_MS = 15_000;
const KEEP_ALIVE_MS = 30_000;
// The driver would cut times to milliseconds, read dates in the local zone, and round long numbers in JSON.
const KEPT_AS_TEXT = ['DATE', 'TIMESTAMP', 'TIMESTAMPTZ', 'INTERVAL', 'JSON', 'JSONB'] as const;

export async function createPostgresDialect(text: string): Promise<SqlDialect> {
  const { url, place: server, secrets } = parseServerUrl(text);
  const { connectionString, searchPath } = readAddress(url);
  const { host, port } = Object.fromEntries(url.searchParams);
  const place = placeWith(server, { host, port, schema: searchPath });
  const [{ default: pg }, { from: copyFrom }] = await loadOptionalPeer(
    () => Promise.all([import('pg'), import('pg-copy-streams')]),
    { install: 'pg pg-copy-streams', neededFor: 'PostgreSQL' },
  );

  const { builtins } = pg.types;
  const types = new pg.TypeOverrides();
  types.setTypeParser(builtins.INT8, (digits) => narrowInteger(BigInt(digits)));
  for (const name of KEPT_AS_TEXT) types.setTypeParser(builtins[name], String);

  async function openClient(queryTimeoutMs?: number): Promise<Client> {
    const client = new pg.Client({
      connectionString,
      fallback_application_name: 'crawlpipe',
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      query_timeout: queryTimeoutMs,
      keepAlive: true,
      keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
      types,
    });
    // A connection that breaks while idle fails its next statement, which is where the fault is handled.
    client.on('error', () => {});
    try {
      await client.connect();
      return client;
    } catch (error) {
      await client.end();
      if (!/CERT|UNABLE_TO_VERIFY/.test(codeOf(error))) throw error;
      throw new DestinationError(
        `The certificate of PostgreSQL ${place} was refused: ${messageOf(error)}. Name its authority's file with ` +
          'sslrootcert in SQL_URL, or use sslmode=require, which encrypts without checking.',
      );
    }
  }

  return {
    label: `PostgreSQL ${place}`,
    secrets,
    parentsQuery: `SELECT relname FROM pg_constraint JOIN pg_class ON pg_class.oid = confrelid
      WHERE conrelid = to_regclass(quote_ident($1))`,
    capabilities: CAPABILITIES,
    quote: doubleQuote,
    literal: (value) => `E${escapedLiteral(value)}`,
    placeholder: (position) => `$${position}`,
    typeOf,
    limit: limitClause,
    classify,
    connect: async () => new PostgresConnection(await PostgresSession.start(openClient, searchPath), copyFrom),
  };
}
