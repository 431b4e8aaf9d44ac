import { postgresHarness } from '../../support/server-harnesses.ts';
import { sqlContract } from '../../support/sql-contract.ts';
import { tableContract } from '../../support/table-contract.ts';

const postgres = postgresHarness();

tableContract('PostgreSQL', postgres);
sqlContract('PostgreSQL', postgres);
