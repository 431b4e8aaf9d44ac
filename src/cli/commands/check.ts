import { existsSync } from 'node:fs';
import { UsageError } from '../../errors.ts';
import { listSpiders, type SpiderListing } from '../../project/find-spiders.ts';
import { recordingsDirOf } from '../../project/job.ts';
import { defineCommand } from '../command.ts';
import { reportError } from '../exit.ts';
import { checkItems } from '../expectations.ts';
import { JOB_OPTIONS, optionalJobFor, sourcesFor } from '../job-options.ts';

export const command = defineCommand({
  operands: ['[spider]'],
  options: {
    ...JOB_OPTIONS,
    update: { type: 'boolean', help: 'Expect what the replay gives from now on' },
    ignore: { type: 'string', multiple: true, value: 'FIELD', help: 'Do not compare this field; --update keeps that' },
  },
  examples: ['crawl check', 'crawl check shop --update', 'crawl check shop --ignore request_id --update'],

  async run([spider], values) {
    const check = async (name: string) => checkItems(await optionalJobFor(name, values), values);
    if (spider !== undefined) return check(spider);

    let worst = 0;
    for (const listing of await recordedSpiders((await sourcesFor(values)).projectDir)) {
      const checking = 'spider' in listing ? check(listing.file) : Promise.reject(new UsageError(listing.problem));
      worst = Math.max(worst, await checking.catch(reportError));
    }
    return worst;
  },
});

/** A broken file counts too, or a spider with a syntax error would pass. */
async function recordedSpiders(projectDir: string): Promise<SpiderListing[]> {
  const listings = (await listSpiders(projectDir)).filter(
    (listing) => 'problem' in listing || existsSync(recordingsDirOf({ ...listing, projectDir })),
  );
  if (listings.length === 0) {
    throw new UsageError('No spider in crawlers/ has recordings. `crawl <spider> --record` makes them.');
  }
  return listings;
}
