import { runContracts } from '../../../support/named-database.ts';
import { startOracleStandIn } from '../../../support/oracle/server.ts';
import { sqlPlace } from '../../../support/sql-contract.ts';

/** The driver reads times to the millisecond, so they are read again as text. */
function placeAt(url) {
  const place = sqlPlace(url);
  async function read(table) {
    const found = await place.read(table);
    const [stored] = (await place.sql('SELECT table_name FROM user_tables'))
      .flat()
      .filter((name) => name.toUpperCase() === table.toUpperCase());
    for (const { name } of found?.columns.filter(({ kind }) => kind === 'timestamp') ?? []) {
      const times = await place.sql(`SELECT TO_CHAR("${name}", 'YYYY-MM-DD"T"HH24:MI:SS.FF') FROM "${stored}"`);
      for (const [index, [time]] of times.entries()) found.rows[index][name] = time;
    }
    return found;
  }
  return { ...place, read };
}

runContracts({
  name: 'Oracle',
  variable: 'CRAWLPIPE_TEST_ORACLE',
  standIn: () => startOracleStandIn(),
  placeAt,
  tables: 'SELECT table_name FROM user_tables',
  serial: 'NUMBER(19) GENERATED ALWAYS AS IDENTITY PRIMARY KEY',
  text: 'VARCHAR2',
});
