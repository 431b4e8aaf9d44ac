import { constants } from 'node:os';
import { parse, resolve } from 'node:path';
import { UsageError } from '../../errors.ts';
import { logFor } from '../../log/log.ts';
import { logNodeWarnings } from '../../log/node-warnings.ts';
import { findSpider } from '../../project/find-spiders.ts';
import { loadConfiguration } from '../../project/job.ts';
import { isFile } from '../../project/module-files.ts';
import { spiderFilesOf } from '../../project/spider-files.ts';
import type { Spider } from '../../spider/spider.ts';
import { QueueWorker, type QueueWorkerOptions } from '../../workers/bullmq/queue-worker.ts';
import { defineCommand } from '../command.ts';
import { layersIn, SETTINGS_OPTIONS, sourcesFor } from '../job-options.ts';

export const command = defineCommand({
  operands: ['[spider]'],
  options: {
    ...SETTINGS_OPTIONS,
    workers: { type: 'string', value: 'N', help: 'Fetch and parse pages in N threads for each job' },
  },
  examples: ['crawl worker -s QUEUE_URL=redis://queue.internal:6379', 'crawl worker shop --workers 4'],

  async run([nameOrPath], values) {
    const layers = [...layersIn(values), { source: '--workers', values: { WORKERS: values.workers } }];
    const sources = await sourcesFor(values, layers);
    const chosen = nameOrPath === undefined ? undefined : await choose(nameOrPath, sources.projectDir);
    const configuration = await loadConfiguration(sources, chosen?.spider);
    const { QUEUE_URL: url, WORKERS } = configuration.settings;
    if (!url) {
      throw new UsageError("A worker needs the coordinator's QUEUE_URL: crawl worker -s QUEUE_URL=redis://host:6379");
    }

    const log = logFor(configuration);
    const interruption = new AbortController();
    function interrupt(signal: 'SIGINT' | 'SIGTERM'): void {
      // With no listener left, the next signal ends the process.
      process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
      log.announce(
        'WARNING',
        'Stopping when the requests in progress are done. Press Ctrl-C again to exit immediately.',
      );
      interruption.abort(128 + constants.signals[signal]);
    }
    process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
    const restoreWarnings = logNodeWarnings(log.logger, configuration.settings);
    try {
      const { signal } = interruption;
      await QueueWorker.serve({ url, threads: WORKERS || 1, sources, only: chosen, logger: log.logger, signal });
      return signal.reason;
    } finally {
      process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
      restoreWarnings();
      log.close();
    }
  },
});

type Chosen = NonNullable<QueueWorkerOptions['only']> & { readonly spider?: Spider };

async function choose(nameOrPath: string, projectDir: string): Promise<Chosen> {
  try {
    const { spider, file } = await findSpider(nameOrPath, {}, projectDir);
    return { spider, name: spider.name, file: file as string };
  } catch (error) {
    // Its constructor may insist on arguments, which only come with a job. The file's name then stands for its own.
    const file =
      [resolve(projectDir, nameOrPath)].find(isFile) ??
      spiderFilesOf(projectDir).find(({ stem }) => stem === nameOrPath)?.path;
    if (file === undefined) throw error;
    return { name: parse(file).name, file };
  }
}
