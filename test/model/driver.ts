// All of the model test's contact with the engine: it does in process what the commands do.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { Connection, JournalError } from '../../src/journal/connection.ts';
import { Log } from '../../src/log/log.ts';
import { createSpider } from '../../src/project/find-spiders.ts';
import { cacheDirOf, loadJob, namedJob } from '../../src/project/job.ts';
import { archiveDirOf, archivedRunsIn, replayedOf } from '../../src/run/archive/archived-runs.ts';
import { EXIT_CODES, runJob } from '../../src/run/run-job.ts';
import { SPIDERS } from './nights/spiders.ts';
import ModelSpider, { gate } from './spider.ts';

export const SPIDER_FILE = `${import.meta.dirname}/spider.ts`;

/**
 * Carries out one command. `exit` is its exit code, or 'killed' if it died in place of the journal's commit number
 * `killAt`. `onStart` gets the `runStarted` event, by when an earlier run's rows must have been handed over.
 * The crawl waits for what it returns.
 */
export async function drive(call) {
  const { projectDir, file, spider: terms, settings, command, killAt, signal, onStart, onStartItems } = call;
  const { args, name } = call.job;
  process.env.MODEL_SPIDER = JSON.stringify(terms);
  const spider = createSpider(SPIDERS[terms.kind] ?? ModelSpider, args);
  gate.onStartItems = onStartItems;
  spider.events.on('runStarted', (event) => {
    gate.opened = onStart(event);
  });
  const kill = armKill(killAt);
  try {
    const sources = { projectDir, overrides: [{ source: '-s', values: settings }] };
    const job = namedJob(await loadJob({ spider, file }, args, sources), name);
    const log = new Log({ level: process.env.MODEL_LOG ?? 'CRITICAL', format: 'text', mask: job.mask });
    if (command.name === 'replay' && !command.archivedId && !existsSync(cacheDirOf(job)))
      return { exit: 2, reason: 'There is no cache.' };
    const { ending, record, deliveryErrors } = await runJob(job, {
      command: await commandOf(job, command),
      logger: log.logger,
      signal,
    });
    const reason = [...record.state.failedChecks.map(({ message }) => message), ...deliveryErrors.values()].join(' ');
    return { exit: kill.hasStruck ? 'killed' : EXIT_CODES[ending], reason };
  } catch (error) {
    if (kill.hasStruck) return { exit: 'killed' };
    if (error.name === 'UsageError') return { exit: 2, reason: error.message };
    throw error;
  } finally {
    kill.disarm();
    await gate.opened;
  }
}

async function commandOf(job, { name, start, isDryRun, archivedId }) {
  const intent = name === 'retry' || name === 'publish' ? name : start;
  if (archivedId) {
    const runs = await archivedRunsIn(archiveDirOf(job), assert.fail);
    const run = runs.find(({ folder }) => folder.includes(archivedId.slice(0, 8)));
    return { intent, source: 'archive', replays: await replayedOf(archiveDirOf(job), run) };
  }
  if (name === 'replay') return { intent, source: 'cache', recordings: { dir: cacheDirOf(job), mode: 'replay' } };
  return { intent, sample: isDryRun ? { pages: 50, items: 1000 } : undefined };
}

/** Closing the connection loses what was not committed, and makes every later use of the journal throw. */
function armKill(killAt) {
  const { commit } = Connection.prototype;
  const kill = { hasStruck: false, disarm: () => Object.assign(Connection.prototype, { commit }) };
  let commits = 0;
  Connection.prototype.commit = function (...options) {
    if (++commits !== killAt) return commit.apply(this, options);
    kill.hasStruck = true;
    this.close();
    throw new JournalError('Killed by the model test.');
  };
  return kill;
}
