import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { openExporter } from '../../support/bigquery/exporter.ts';

test('under any faults, each mode ends with each row once', async (t) => {
  const fault = fc.constantFrom(
    undefined,
    'drop',
    'commit-then-drop',
    { status: 500 },
    { jobError: 'jobBackendError' },
  );
  const faults = fc.array(fault, { minLength: 12, maxLength: 18 });
  for (const WRITE_MODE of ['append', 'upsert', 'replace']) {
    const { bigquery, write, finish } = await openExporter(t, { WRITE_MODE, ITEM_KEY: ['n'] });
    let count = 0;
    const holds = async (planned) => {
      const route = { table: `t${count++}` };
      const meet = () => {
        const left = [...planned];
        bigquery.heal();
        bigquery.fail('*', () => left.shift(), { times: Infinity });
      };
      for (const rows of [[{ n: 1 }], [{ n: 2, extra: { x: 1 } }]]) {
        meet();
        await write(rows, { route });
      }
      meet();
      await finish({ route });
      assert.deepEqual(
        bigquery.rows(`scraped.${route.table}`).map(({ n }) => n),
        [1, 2],
      );
    };
    await fc.assert(fc.asyncProperty(faults, holds), { seed: 7, numRuns: 8 });
  }
});
