import { runContracts } from '../../../support/named-database.ts';
import { sqlPlace } from '../../../support/sql-contract.ts';
import { tdsServer } from '../../../support/tds/server.ts';

runContracts({
  name: 'SQL Server',
  variable: 'CRAWLPIPE_TEST_MSSQL',
  standIn: tdsServer,
  placeAt: sqlPlace,
  tables: 'SELECT name FROM sys.tables',
  serial: 'INT IDENTITY PRIMARY KEY',
  text: 'NVARCHAR',
});
