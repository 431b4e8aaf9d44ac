import { join } from 'node:path';
import { readFeed } from '../../support/feeds.ts';
import { FLAT_SIZES, flatPrograms } from '../flat-items.ts';
import { startNginx } from '../nginx.ts';
import { nginx } from '../tools.ts';

const FORMATS = ['jsonl', 'json', 'csv', 'xml', 'parquet'];

export const feeds = {
  name: 'feeds',
  about: 'Rows a second. Flat items of five fields, in each format.',
  sizes: FLAT_SIZES,
  needs: [nginx],

  async prepare(bench) {
    const origin = await startNginx(bench);
    return FORMATS.flatMap((format) => {
      const file = `items.${format}`;
      const destination = () => ({ flags: ['-o', file], read: (folder) => readFeed(join(folder, file)) });
      return flatPrograms(bench, origin, destination, { prefix: `${format}: ` });
    });
  },
};
