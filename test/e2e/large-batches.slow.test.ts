import { largeBatchesInto } from '../support/large-batches.ts';
import { SQL_ENGINES } from '../support/sql-servers.ts';

const [, ...SERVERS] = SQL_ENGINES;

for (const engine of SERVERS) largeBatchesInto(engine);
