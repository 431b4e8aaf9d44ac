import { mariaDbHarness } from '../../support/server-harnesses.ts';
import { sqlContract } from '../../support/sql-contract.ts';
import { tableContract } from '../../support/table-contract.ts';

const mariaDb = mariaDbHarness();

tableContract('MariaDB', mariaDb);
sqlContract('MariaDB', mariaDb);
