import { defineCommand } from '../command.ts';
import { execute } from '../execute.ts';
import { JOB_OPTIONS, OUTPUT_OPTIONS } from '../job-options.ts';
import { lastJobFor } from '../last-job.ts';

export const command = defineCommand({
  operands: ['<spider>'],
  options: { ...JOB_OPTIONS, ...OUTPUT_OPTIONS },
  examples: ['crawl retry shop', 'crawl retry shop -a category=tea'],

  async run([spider = ''], values) {
    return execute(await lastJobFor(spider, values), { command: spider, statsFile: values.stats, intent: 'retry' });
  },
});
