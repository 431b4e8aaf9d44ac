import { readFileSync } from 'node:fs';
import type { Connection, ConnectionOptions, RowDataPacket } from 'mysql2/promise';
import { messageOf, UsageError } from '../../../errors.ts';
import { loadOptionalPeer } from '../../../optional-peer.ts';
import type { SqlDialect } from '../dialect.ts';
import { parseServerUrl, placeWith } from '../server-url.ts';
import { escapedLiteral, limitClause } from '../standard-sql.ts';
import { READ_LOCK_WAIT_SECS, WRITE_LOCK_WAIT_SECS } from '../waiting.ts';
import { classify, MysqlConnection, SURROGATE_KEY } from './mysql-connection.ts';
import { CAPABILITIES, quote, typeOf } from './mysql-types.ts';
import { watchedSession } from './mysql-watch.ts';

// Outside strict mode the server cuts and rounds values in silence. The mode also decides how text is escaped.
// A server's own sql_select_limit would hide columns and keys.
const SESSION = `SET sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', time_zone = '+00:00',
  autocommit = 1, sql_select_limit = 18446744073709551615`;
const KEY_RULES = "SHOW VARIABLES WHERE Variable_name IN ('sql_require_primary_key', 'innodb_force_primary_key')";
const SETUP_TIMEOUT_MS = 15_000;
const LACKS_PRIVILEGE = 1227;

export async function createMysqlDialect(text: string): Promise<SqlDialect> {
  const { url, host, user, password, database, place, secrets } = parseServerUrl(text);
  if (database === '') {
    throw new UsageError('SQL_URL names no database. Write it as mysql://user:password@host/database.');
  }
  const mysql = await loadOptionalPeer(() => import('mysql2/promise'), { install: 'mysql2', neededFor: 'MySQL' });

  const options: ConnectionOptions = {
    host: host || 'localhost',
    port: Number(url.port || 3306),
    socketPath: url.searchParams.get('unix_socket') ?? url.searchParams.get('socketPath') ?? undefined,
    ssl: tlsOptions(url.searchParams),
    user,
    password,
    database,
    charset: 'utf8mb4',
    dateStrings: true,
    jsonStrings: true,
    supportBigNumbers: true,
    // Otherwise the server could ask for any file on this machine.
    flags: ['-LOCAL_FILES'],
  };
  let isMariaDb = false;
  let needsPrimaryKey = false;

  async function openClient(): Promise<Connection> {
    const client = await mysql.createConnection(options);
    // A connection that breaks while idle fails its next statement, which is where the fault is handled.
    return client.on('error', () => {});
  }

  return {
    label: `MySQL ${placeWith(place, { socket: options.socketPath })}`,
    secrets,
    parentsQuery: `SELECT referenced_table_name FROM information_schema.key_column_usage
      WHERE table_schema = DATABASE() AND referenced_table_schema = DATABASE() AND table_name = ?`,
    capabilities: CAPABILITIES,
    quote,
    literal: escapedLiteral,
    placeholder: () => '?',
    typeOf,
    // The usual collations take "a", "A", "á" and "a " for one key.
    get tableOptions() {
      return ` ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE ${isMariaDb ? 'utf8mb4_nopad_bin' : 'utf8mb4_0900_bin'}`;
    },
    get surrogateKey() {
      return needsPrimaryKey ? SURROGATE_KEY : undefined;
    },
    limit: limitClause,
    classify,
    async connect(access) {
      const client = await openClient();
      const run = async (sql: string) => (await client.query<RowDataPacket[]>({ sql, timeout: SETUP_TIMEOUT_MS }))[0];
      try {
        await run(`${SESSION}, lock_wait_timeout = ${access === 'write' ? WRITE_LOCK_WAIT_SECS : READ_LOCK_WAIT_SECS}`);
        await run('SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED');
        const [server] = await run('SELECT VERSION() version, @@max_allowed_packet packet');
        isMariaDb = /mariadb/i.test(server?.version);
        needsPrimaryKey = (await run(KEY_RULES)).some(({ Value }) => Value === 'ON');
        // In its strict mode InnoDB refuses a few hundred text columns, as a row might not fit a page.
        await run('SET innodb_strict_mode = OFF').catch((error) => {
          if (error.errno !== LACKS_PRIVILEGE) throw error;
        });
        const traits = { isMariaDb, needsPrimaryKey, maxPacketBytes: Number(server?.packet) };
        return new MysqlConnection(client, traits, await watchedSession(client, openClient));
      } catch (error) {
        client.destroy();
        throw error;
      }
    },
  };
}

/** Any TLS parameter, in the spelling of any common client, asks for a verified connection, unless it says "off". */
function tlsOptions(parameters: URLSearchParams): ConnectionOptions['ssl'] {
  const isOff = (name: string, value: string) => /^(false|0|disabled?)$/i.test(value) !== (name === 'ssl_disabled');
  if (![...parameters].some(([name, value]) => /^(ssl|tls)/i.test(name) && !isOff(name, value))) return undefined;

  const [ca, cert, key] = ['ca', 'cert', 'key'].map((part) => {
    const path = parameters.get(`ssl_${part}`) ?? parameters.get(`ssl-${part}`);
    try {
      return path === null ? undefined : readFileSync(path);
    } catch (error) {
      throw new UsageError(`The file that ssl_${part} names in SQL_URL cannot be read: ${messageOf(error)}`);
    }
  });
  return { ca, cert, key, rejectUnauthorized: true, verifyIdentity: true };
}
