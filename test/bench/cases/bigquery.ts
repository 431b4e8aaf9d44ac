import { startBigQuery } from '../../support/bigquery/server.ts';
import { FLAT_SIZES, flatPrograms } from '../flat-items.ts';
import { startNginx } from '../nginx.ts';
import { nginx } from '../tools.ts';

export const bigquery = {
  name: 'bigquery',
  about:
    "Rows a second. Flat items go to the tests' stand-in, whose work is in the time. It says nothing of BigQuery's pace.",
  sizes: FLAT_SIZES,
  needs: [nginx],

  async prepare(bench) {
    async function destination() {
      const server = await startBigQuery(bench);
      function read() {
        const rows = server.rows('scraped.items');
        server.dropTable('scraped.items');
        return rows;
      }
      return { settings: server.settings('scraped'), read };
    }
    return flatPrograms(bench, await startNginx(bench), destination);
  },
};
