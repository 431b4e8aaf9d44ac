// The program of a worker thread.
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { createTransport } from '../../fetch/create-transport.ts';
// Loaded now, as a first request that waited for it would reach its host later than the coordinator believes.
import '../../fetch/http/undici-client.ts';
import { createInlineAttempts } from '../../crawl/attempt/inline-attempts.ts';
import { attemptSources } from '../../crawl/attempt/middleware.ts';
import type { Attempts } from '../../crawl/attempt/outcome.ts';
import type { Transport } from '../../fetch/transport.ts';
import { heartbeat, startHeartbeat } from '../../heartbeat.ts';
import { describeError } from '../../log/describe-error.ts';
import { LOG_LEVELS, loggerFor } from '../../log/logger.ts';
import { logNodeWarnings } from '../../log/node-warnings.ts';
import { slowCodeTimeoutSecsOf } from '../../pipeline/callback-timeout.ts';
import { cacheDirOf, type Job } from '../../project/job.ts';
import { sendAdviceTo } from '../../select/advice.ts';
import { Counters } from '../../spider/events.ts';
import { connectState, SharedState } from '../../state/shared-state.ts';
import { SpiderFields } from '../../state/spider-fields.ts';
import { differenceFrom } from '../assignment.ts';
import { Batcher, type FromWorker, type MessageBatch, postBatch } from '../messages.ts';
import { TaskRunner } from '../task-runner.ts';
import type { ThreadData, ThreadEnd } from './thread.ts';
import { loadThreadJob } from './thread-job.ts';

const port = parentPort as MessagePort;
const outbox = new Batcher<FromWorker>((batch) => postBatch(port, batch));

async function serve(data: ThreadData): Promise<void> {
  const job = await loadThreadJob(data);
  const difference = differenceFrom(data.assignment, attemptSources(job));
  if (difference !== undefined) return end({ kind: 'other-code', message: difference });

  const { spider, settings } = job;
  const state = new SharedState();
  connectState(spider, state);
  forwardLogAndStats(job);
  const transport = await transportFor(job, data);
  const attempts = await createInlineAttempts(job, { transport, state });
  const fields = new SpiderFields(spider, state);
  state.onChange = ({ key, value }) => fields.restore(key, value);
  const runner = new TaskRunner(refusingChanges(attempts, fields), state, outbox);

  port.on('message', (message: MessageBatch | 'close') => {
    if (message !== 'close') runner.receive(message);
    else void transport.close().finally(() => end({ kind: 'closed' }));
  });
  startHeartbeat(slowCodeTimeoutSecsOf(settings));
  port.postMessage(heartbeat);
  outbox.add({ kind: 'ready' });
}

async function transportFor(job: Job, { storing }: ThreadData): Promise<Transport> {
  const { settings, mask, spider } = job;
  const options = { settings, mask, logger: spider.logger, cacheDir: cacheDirOf(job), ...storing };
  const transport = createTransport(options);
  if (storing !== undefined || !settings.ARCHIVE_ENABLED) return transport;
  const { archiving } = await import('../../fetch/cache/archive/archiving.ts');
  const { sendingWriter } = await import('../sent-responses.ts');
  return archiving(
    sendingWriter((response) => outbox.add({ kind: 'response', response })),
    transport,
    options,
  );
}

/** Each worker has its own instance of the spider, so what a callback puts in a field would be missing on the others. */
function refusingChanges(attempts: Attempts, fields: SpiderFields): Attempts {
  const changed = new Set<string>();
  return {
    ...attempts,
    async run(task, spill) {
      const outcome = await attempts.run(task, spill);
      for (const name of fields.changed()) changed.add(name);
      if (changed.size === 0) return outcome;
      const message =
        `A callback has changed the spider's field ${[...changed].join(', ')}, which workers do not share. ` +
        'Keep the value in this.state or cbKwargs, or run without workers. For a cache that each worker keeps for itself, use a #private field.';
      return { kind: 'unusable', message };
    },
  };
}

function forwardLogAndStats({ spider, settings, mask }: Job): void {
  const least = LOG_LEVELS.indexOf(settings.LOG_LEVEL);
  spider.logger = loggerFor((level, message) => {
    // Only this machine knows the secrets of its own environment.
    if (LOG_LEVELS.indexOf(level) >= least) outbox.add({ kind: 'log', level, message: mask(String(message)) });
  });
  logNodeWarnings(spider.logger, settings);
  sendAdviceTo((message) => outbox.add({ kind: 'advice', message: mask(message) }));

  const own = new Counters();
  function count(kind: 'inc' | 'set', name: string, value: number): void {
    own[kind](name, value);
    outbox.add({ kind, name, value });
  }
  spider.stats = {
    get: (name) => own.get(name),
    inc: (name, by = 1) => count('inc', name, by),
    set: (name, value) => count('set', name, value),
  };
}

/** The thread is stopped as soon as this is heard, so what the spider has printed goes first. */
function end(ending: ThreadEnd): void {
  outbox.flush();
  process.stdout.write('', () => process.stderr.write('', () => port.postMessage(ending)));
}

await serve(workerData).catch((error) => end({ kind: 'unloadable', message: describeError(error) }));
