import { join } from 'node:path';
import { readSqlite } from '../checks.ts';
import { FLAT_QUERY, FLAT_SIZES, flatPrograms, pandasPeer, TWICE_PANDAS } from '../flat-items.ts';
import { startNginx } from '../nginx.ts';
import { nginx } from '../tools.ts';

function destination() {
  return {
    settings: { SQL_URL: 'sqlite:items.db' },
    sqlAlchemyUrl: 'sqlite:///items.db',
    read: (folder) => readSqlite(join(folder, 'items.db'), FLAT_QUERY),
  };
}

export const sqlite = {
  name: 'sqlite',
  about: 'Rows a second. Flat items of five fields, beside `to_sql`.',
  sizes: FLAT_SIZES,
  needs: [nginx],

  async prepare(bench) {
    const origin = await startNginx(bench);
    return [...flatPrograms(bench, origin, destination, { targets: TWICE_PANDAS }), pandasPeer(bench, destination)];
  },
};
