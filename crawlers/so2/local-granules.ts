import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { localUrls, UsageError } from 'crawlpipe';

export const GRANULE_EXTENSION = /\.(h5|he5|nc4)$/i;

const HOW_TO_GET_DATA =
  'Put .h5, .he5 or .nc4 granules there, name another folder with -a dir=PATH, ' +
  'or download some from NASA: npx crawl so2 -a from=2024-09-01 -a to=2024-09-02';

/** The URLs of the granules in a folder and below it. */
export async function localGranules(folder: string): Promise<string[]> {
  const files = await localUrls(folder).catch((error) => {
    if (error instanceof UsageError) return [];
    throw error;
  });
  const urls = files.filter((url) => GRANULE_EXTENSION.test(url));
  if (urls.length === 0) throw new UsageError(`There are no granules in ${folder}. ${HOW_TO_GET_DATA}`);

  const pathsByName = new Map<string, string>();
  for (const path of urls.map((url) => fileURLToPath(url))) {
    const twin = pathsByName.get(basename(path));
    if (twin !== undefined) {
      throw new UsageError(`A granule is known by its name, which ${twin} and ${path} share. Remove or rename one.`);
    }
    pathsByName.set(basename(path), path);
  }
  return urls;
}
