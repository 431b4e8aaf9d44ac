import { defineCommand } from '../command.ts';
import { execute } from '../execute.ts';
import { JOB_OPTIONS, OUTPUT_OPTIONS } from '../job-options.ts';
import { lastRunFor, OFFLINE_OPTION } from '../last-job.ts';

export const command = defineCommand({
  operands: ['<spider>'],
  options: { ...JOB_OPTIONS, ...OUTPUT_OPTIONS, ...OFFLINE_OPTION },
  examples: ['crawl retry shop', 'crawl retry shop -a category=tea'],

  async run([spider = ''], values) {
    const { job, execution } = await lastRunFor(spider, values);
    return execute(job, { ...execution, intent: 'retry' });
  },
});
