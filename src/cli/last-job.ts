import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { journalPathOf, journalsDirOf } from '../engine/run/paths.ts';
import type { RunRecord } from '../engine/stats/run-record.ts';
import { UsageError } from '../errors.ts';
import { Journal } from '../journal/journal.ts';
import type { Job } from '../project/job.ts';
import { argumentsIn, type JobValues, jobFor, layersIn, sourcesFor } from './job-options.ts';

/** A job that has a journal, with its runs, newest first. */
export interface History {
  readonly key: string;
  readonly path: string;
  readonly runs: readonly [RunRecord, ...RunRecord[]];
}

/** Every job in a storage folder, the most recently active first. */
export function historiesIn(storageDir: string): History[] {
  const dir = journalsDirOf(storageDir);
  const names = existsSync(dir) ? readdirSync(dir).filter((name) => name.endsWith('.db')) : [];
  const histories = names.flatMap((name): History[] => {
    const path = join(dir, name);
    const [latest, ...earlier] = Journal.reading(path, (journal) => journal.runs<RunRecord>()) ?? [];
    return latest === undefined ? [] : [{ key: name.slice(0, -'.db'.length), path, runs: [latest, ...earlier] }];
  });
  return histories.sort((first, second) => second.runs[0].activeAt.getTime() - first.runs[0].activeAt.getTime());
}

/** The job with the given arguments or, when none are given, the spider's most recent one. */
export function historyOf(job: Job): History {
  const hasArguments = Object.keys(job.args).length > 0;
  const history = historiesIn(job.storageDir).find(({ path, runs }) =>
    hasArguments ? path === journalPathOf(job) : runs[0].spider === job.spider.name,
  );
  if (history !== undefined) return history;
  const which = hasArguments ? ' with these arguments' : '';
  throw new UsageError(
    `${job.spider.name} has no run${which} in ${journalsDirOf(job.storageDir)}. \`crawl runs\` lists them.`,
  );
}

/** The job of a spider's last run, with that run's arguments and command-line settings unless others are given. */
export async function lastJobFor(spider: string, values: JobValues): Promise<Job> {
  const named = await jobFor(spider, argumentsIn(values), await sourcesFor(values));
  const { key, runs } = historyOf(named);
  const { args, overrides } = runs[0];
  const layers = [{ source: 'the last run', values: overrides }, ...layersIn(values)];
  const job = await jobFor(spider, values.arg ? named.args : args, await sourcesFor(values, layers));
  if (job.key === key) return job;
  throw new UsageError(`The last run of ${spider} was offline or had a secret argument. Give its -a options again.`);
}
