import { Closers } from '../closers.ts';
import { CrashGuard } from '../crawl/crashes/crash-guard.ts';
import { Crawl, SHUTDOWN } from '../crawl/crawl.ts';
import { Fetcher } from '../crawl/fetcher.ts';
import { isLimit, Limits } from '../crawl/limits.ts';
import { Login } from '../crawl/login.ts';
import { NOT_CACHED } from '../crawl/outcome-handler.ts';
import { Sampler } from '../crawl/sample/sampler.ts';
import { StageFetcher } from '../crawl/stage-fetch.ts';
import { START_DONE } from '../crawl/start-feeder.ts';
import { isFullDisk } from '../fetch/files/full-disk.ts';
import { liftCutoff, stallListeners, startHeartbeat } from '../heartbeat.ts';
import { KeyRecorder } from '../incremental/key-recorder.ts';
import type { Frontier } from '../journal/frontier.ts';
import { sweep } from '../journal/sweep.ts';
import { describeError } from '../log/describe-error.ts';
import { listenerTimeoutSecsOf, slowCodeTimeoutSecsOf } from '../pipeline/callback-timeout.ts';
import { Chain, type ChainLink } from '../pipeline/chain.ts';
import { Deadline } from '../pipeline/deadline.ts';
import { TimeLimit } from '../pipeline/time-limit.ts';
import { isNarrowed } from '../spider/sitemap-spider.ts';
import type { Spider } from '../spider/spider.ts';
import { connectState, SharedState } from '../state/shared-state.ts';
import { SpiderFields } from '../state/spider-fields.ts';
import { adviceOnSkips } from '../stats/skip-advice.ts';
import { openFetching } from './open-fetching.ts';
import { codeOf } from './project-code.ts';
import type { Run, RunParts } from './run.ts';

const FULL_DISK =
  'Files could not be saved, as their disk is full or cannot be written. Free some space or fix the permissions, and retry the run.';

/** Builds what fetching needs, crawls, and closes it again. Unless it was interrupted, the run then goes on to its checks. */
export async function crawlPhase(run: Run, links: readonly ChainLink[], parts: RunParts): Promise<void> {
  const { job, tables, plan, journal, incremental, signal } = parts;
  const { spider, settings, projectDir, mask } = job;
  const { logger, events } = spider;
  const { stats, delivery } = run;
  const closers = new Closers();
  try {
    const timeLimit = new TimeLimit(settings, run.record.elapsedSecs);
    closers.add(() => timeLimit.close());
    closers.add(startHeartbeat(slowCodeTimeoutSecsOf(settings), timeLimit.cutoffAt));
    const crashes = guardAgainstCrashes(run, links, parts, closers);
    const state = new SharedState(journal.runStore('state'));
    closers.add(() => state.close());
    connectState(spider, state);
    noteNarrowing(run, spider);
    const fields = new SpiderFields(spider, state);
    const { policy, attempts: unsampled } = await openFetching(run, parts, { state, fields, crashes }, closers);
    // Stored responses may be of an older design than the last good run saw.
    const isSampled = plan.writes && plan.terms.source === 'live';
    const attempts = new Sampler(unsampled, journal, isSampled ? settings.REPAIR_SAMPLE : 0);
    closers.add(() => attempts.close());
    const login = new Login(spider, policy, journal.runStore('login'));

    const limits = new Limits(settings, run.record, timeLimit, plan.sample);
    // The links of an earlier night must not become the evidence for the next one's removals.
    const isToday = plan.replays === undefined;
    const memory = plan.terms.isIncremental
      ? incremental.openMemory(job, codeOf(job, links), { limit: limits, fields, savesPages: isToday })
      : undefined;
    const filter = memory?.filter ?? limits;
    const sinks = delivery.writers.map(({ sink }) => sink);
    const recording = { journal, tables, sinks, filter, run: run.record.number, savesWays: isToday && !memory };
    const recorder = run.state.terms.logsKeys ? new KeyRecorder(recording) : undefined;
    const fetcher = new Fetcher(spider, policy);
    const stageFetcher = new StageFetcher({ spider, fetcher, login, frontier: journal.frontier, stats, timeLimit });
    closers.add(() => stageFetcher.close());
    const context = { settings, logger, events, fetch: stageFetcher.fetch };
    const chain = await Chain.open(links, {
      spider,
      projectDir,
      journal,
      tables,
      context,
      timeLimit,
      filter: recorder ?? filter,
    });
    closers.add(() => chain.close());
    if (chain.dependsOnFetches) memory?.distrust();
    const stopSaving = journal.beforeEachCommit(() => {
      fields.save();
      if (fields.areFilledByCallbacks || chain.dependsOnFetches) memory?.distrust();
    });
    closers.add(stopSaving);

    const sendsConditions = plan.recordings === undefined && plan.replays === undefined;
    const modes = { skipsUncached: plan.cacheCutShortBy !== undefined, sendsConditions };
    const crawling = { spider, mask, tables, journal, attempts, state, fields, policy, login, chain, limits, memory };
    const reason = await new Crawl({
      ...crawling,
      ...modes,
      recorder,
      crashes,
      stageFetcher,
      delivery,
      stats,
      signal,
    }).run();
    liftCutoff();
    noteNarrowing(run, spider);
    await attempts.close();
    if (timeLimit.hasCutOff) sweep(journal.connection);
    fields.save({ all: true });
    journal.commit();
    stopSaving();
    for (const advice of reason === 'finished' ? adviceOnSkips(run.record) : []) logger.warning(advice);

    await stats.listeners.settle(listenerTimeoutSecsOf(settings));
    const errors = await chain.close();
    try {
      await new Deadline(slowCodeTimeoutSecsOf(settings)).watch(spider.closed?.(reason));
    } catch (error) {
      errors.push(`closed() failed: ${describeError(error)}`);
    }
    for (const error of errors) reason === SHUTDOWN ? logger.error(error) : stats.fault(error);
    if (reason !== SHUTDOWN) endCrawl(run, reason, parts);
  } finally {
    await closers.closeAll(logger);
  }
}

function guardAgainstCrashes(run: Run, links: readonly ChainLink[], { job, journal }: RunParts, closers: Closers) {
  const { ok, failed } = run.record.requests;
  const { file } = journal.connection.get<{ file: string }>('PRAGMA database_list') ?? {};
  const crashes = new CrashGuard({
    // A temporary journal has no file, and is never resumed.
    path: file ? `${file}.crashes` : undefined,
    finished: ok + failed,
    code: () => JSON.stringify([codeOf(job, links), job.settings.CALLBACK_TIMEOUT]),
  });
  const blame = (stall: string) => crashes.blame(job.mask(stall))?.url;
  stallListeners.add(blame);
  closers.add(() => {
    stallListeners.delete(blame);
    crashes.close({ hasEnded: run.state.phase !== 'crawling' });
  });
  return crashes;
}

/** The spider may get its date in `start()`, and another process of the run may have none. */
function noteNarrowing(run: Run, spider: Spider): void {
  if (isNarrowed(spider)) run.apply({ type: 'narrowed' });
}

/** However few files a full disk has cost, the run fails until a retry has saved them. */
function noteFullDisk({ record, stats }: Run, frontier: Frontier): void {
  if (record.faults.includes(FULL_DISK)) record.faults.splice(record.faults.indexOf(FULL_DISK), 1);
  for (const { result } of record.requests.failed > 0 ? frontier.unfruitful() : []) {
    if (!isFullDisk(result)) continue;
    stats.fault(FULL_DISK);
    return;
  }
}

function endCrawl(run: Run, given: string, { job, journal, plan }: RunParts): void {
  // The spider chooses the words of a `CloseSpider`.
  const reason = job.mask(given);
  noteFullDisk(run, journal.frontier);
  const left = journal.frontier.skipRest({ reason });
  if (left > 0) run.stats.skippedMany(left, reason);
  const isEarly = left > 0 || run.record.itemsPastLimit > 0 || !journal.runStore('start').get(START_DONE);
  const isCutShort = reason !== 'finished' && (isEarly || !isLimit(reason));
  const lacksPages = plan.cacheCutShortBy !== undefined && journal.frontier.hasSkipped(NOT_CACHED);
  run.apply({
    type: 'crawl-ended',
    reason,
    cutShortBy: isCutShort ? reason : lacksPages ? plan.cacheCutShortBy : undefined,
  });
}
