import { startMariaDb } from '../../support/sql-servers.ts';
import { FLAT_SIZES, flatPrograms, newDatabaseOn } from '../flat-items.ts';
import { startNginx } from '../nginx.ts';
import { mariaDbServer, nginx } from '../tools.ts';

export const mariadb = {
  name: 'mariadb',
  about: 'Rows a second. Flat items of five fields. The server shares the cores, and does not sync.',
  sizes: FLAT_SIZES,
  needs: [nginx, mariaDbServer],

  async prepare(bench) {
    const server = await startMariaDb();
    bench.after(server.stop);
    return flatPrograms(bench, await startNginx(bench), newDatabaseOn(server));
  },
};
