import type { Transport } from '../../fetch/transport.ts';
import type { Job } from '../../project/job.ts';
import { Attempt } from './attempt.ts';
import { Middlewares } from './middleware.ts';
import type { Attempts } from './outcome.ts';
import { RequestCodec } from './request-codec.ts';

/** Attempts in this thread. The transport stays its builder's to close. */
export async function createInlineAttempts(job: Job, transport: Transport): Promise<Attempts> {
  const { spider } = job;
  const tools = {
    spider,
    transport,
    codec: new RequestCodec(spider),
    middlewares: await Middlewares.load(spider, job),
  };
  return {
    run: (task, spill) => new Attempt(task, spill, tools).run(),
    close: async () => {},
  };
}
