import { Closers } from '../closers.ts';
import { keepSample } from '../crawl/sample/keep-sample.ts';
import type { Sink } from '../delivery/sink.ts';
import { alignFeeds } from '../incremental/align-feeds.ts';
import { Incremental } from '../incremental/incremental.ts';
import type { Logger } from '../log/logger.ts';
import { countOf } from '../log/printable.ts';
import { holdsSecret } from '../log/secrets.ts';
import { listenerTimeoutSecsOf } from '../pipeline/callback-timeout.ts';
import type { Job } from '../project/job.ts';
import { Tables } from '../project/tables.ts';
import { repeatedRunOf } from './choose-run.ts';
import { type Answer, conclude } from './conclude.ts';
import { crawlPhase } from './crawl-phase.ts';
import { adoptFormerPlaces } from './former-places.ts';
import type { StoredRun } from './history.ts';
import { JobJournal } from './job-journal.ts';
import { withStoredKey } from './journal-places.ts';
import { openRun } from './open-run.ts';
import { type Command, planRun } from './plan.ts';
import { codeDigestOf } from './project-code.ts';
import { ruleOrderOf } from './rule-order.ts';
import type { Run } from './run.ts';
import { checkRunId } from './run-ids.ts';
import { statsOf } from './run-stats.ts';
import { RunsTable } from './runs-table/runs-table.ts';
import { Sinks, sinksIn } from './sinks.ts';
import { isGood, isOver, limitOf, type RunPhase } from './state.ts';
import { readRuns, readStored } from './stored.ts';
import { namingOf } from './terms.ts';
import { lookUpUnknownId } from './unknown-id.ts';

export interface RunOptions {
  readonly command: Command;
  readonly logger: Logger;
  /** Interrupts the run, which can then be resumed. */
  readonly signal: AbortSignal;
  /** A destination of the calling program's, at the end of the chain. */
  readonly consumer?: Sink;
  /** Keeps a temporary journal, so that the run leaves no history and cannot be resumed. */
  readonly isThrowaway?: boolean;
  /** The command line's settings, which `retry` and `publish` use again. */
  readonly overrides?: Readonly<Record<string, unknown>>;
  /** Gives the caller the run, to which it may add faults. What it gives back is called when the run's work has ended. */
  watch?(run: StoredRun, sinks: readonly Sink[]): () => void;
}

export type Ending = 'passed' | 'failed' | 'undelivered' | 'interrupted';

export const EXIT_CODES: Readonly<Record<Ending, number>> = { passed: 0, failed: 3, undelivered: 4, interrupted: 130 };

export interface RunResult {
  readonly ending: Ending;
  readonly record: StoredRun;
  /** Why each failing destination took no rows, by sink. */
  readonly deliveryErrors: ReadonlyMap<string, string>;
  /** The spider's closing queries with their results. */
  readonly answers: readonly Answer[];
  /** The run had passed under the command's id before, and nothing was done. */
  readonly isRepeat?: boolean;
  /** How the job's runs before this one ended, the newest first. On an empty disk, a destination's runs table says. */
  readonly earlierPhases?: readonly RunPhase[];
}

/** Runs a job from its settings to its verdict. It rejects only when the run could not start, or the journal broke. */
export async function runJob(given: Job, options: RunOptions): Promise<RunResult> {
  const job = options.isThrowaway ? given : await withStoredKey(given);
  const { command, logger, signal, isThrowaway, overrides = {} } = options;
  const { spider, settings, mask } = job;
  const writes = command.sample === undefined;
  const naming = namingOf(job);
  const jobJournal = new JobJournal(job, { writes, isThrowaway, logger, signal });
  const closers = new Closers();
  let hasEnded = false;
  spider.logger = logger;

  try {
    checkRunId(command.runId);
    // A command that has nothing left to do must not depend on its destinations.
    const early = command.runId === undefined ? undefined : await jobJournal.open();
    const repeated = early && repeatedRunOf(command, naming, readRuns(command, early, jobJournal.closingRun));
    if (repeated) return repeatOf(repeated);

    const tables = new Tables(spider, settings);
    const factory = new Sinks(job, tables, closers, { writes });
    const links = await factory.openChain(options.consumer);
    const sinks = sinksIn(links);
    const journal = await jobJournal.open();
    adoptFormerPlaces(journal, sinks);
    alignFeeds(sinks, journal.connection);
    const incremental = new Incremental(journal, sinks, tables);
    const codeDigest = command.runId === undefined ? undefined : codeDigestOf(job, links);
    const setup = { settings, tables, sinks, naming, codeDigest, ruleOrder: ruleOrderOf(spider) };
    const stored = await readStored(command, setup, { journal, incremental, closingRun: jobJournal.closingRun });
    const plan = planRun(command, setup, stored);
    const parts = { job, tables, plan, journal, incremental, signal };
    if (command.runId !== undefined && stored.sameId === undefined) {
      const done = await lookUpUnknownId(command, sinks, parts);
      if (done !== undefined) return repeatOf(done);
    }
    if (plan.warning !== undefined) logger.warning(plan.warning);

    const run = await openRun({ ...parts, sinks, openRejected: factory.openRejected });
    const { record, stats } = run;
    if (run.isUndelivered) return resultOf(run, [], signal);
    closers.add(() => run.close());
    record.overrides = Object.fromEntries(
      Object.entries(overrides).filter(([name, value]) => !holdsSecret(name, value, mask)),
    );
    spider.stats = stats.forSpider;
    stats.listeners.emit('runStarted', { runId: record.id, resumed: plan.continued !== undefined });
    closers.add(options.watch?.(record, sinks) ?? (() => {}));

    if (run.state.phase === 'crawling') await crawlPhase(run, links, parts);
    logger.info('Fetching has ended. Delivering the rows.');
    const runsTable = new RunsTable({ job, run: record, sinks: isThrowaway ? [] : sinks, earlier: plan.earlier });
    const result = resultOf(run, await conclude(run, parts, runsTable), signal);
    if (isGood(run.state)) {
      const { phase, terms } = run.state;
      const isWhole = limitOf(run.state) === undefined && !terms.isIncremental;
      keepSample(journal, { perKind: settings.REPAIR_SAMPLE, isWhole, isAccepted: phase === 'accepted' });
    }
    await jobJournal.conclude(journal, record.id);
    if (writes && isOver(run.state)) await runsTable.save({ isNew: plan.continued === undefined });
    for (const { label, delivered } of writes ? record.deliveries.values() : []) {
      if (delivered > 0) logger.info(`Delivered ${countOf(delivered, 'row')} to ${label}.`);
    }
    stats.listeners.emit('runFinished', {
      runId: record.id,
      exitCode: EXIT_CODES[result.ending],
      stats: statsOf(record),
    });
    await stats.listeners.settle(listenerTimeoutSecsOf(settings));
    const history = run.state.phase === 'crawling' ? plan.earlier : await runsTable.history();
    hasEnded = true;
    const crawls = history.filter(({ state }) => state.terms.replays === undefined);
    return { ...result, earlierPhases: crawls.map(({ state }) => state.phase) };
  } finally {
    await closers.closeAll(logger);
    await jobJournal.close({ hasEnded });
  }
}

function repeatOf(record: StoredRun): RunResult {
  return { ending: 'passed', record, deliveryErrors: new Map(), answers: [], isRepeat: true };
}

function resultOf(run: Run, answers: readonly Answer[], signal: AbortSignal): RunResult {
  const verdict = isGood(run.state) ? 'passed' : 'failed';
  const stop = signal.aborted ? 'interrupted' : 'undelivered';
  const ending = isOver(run.state) && !run.isUndelivered ? verdict : stop;
  return { ending, record: run.record, deliveryErrors: run.delivery.errors, answers };
}
