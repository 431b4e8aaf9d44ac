import { constants } from 'node:os';
import { stallListeners } from '../heartbeat.ts';
import { describeError } from '../log/describe-error.ts';
import { logFor } from '../log/log.ts';
import { logNodeWarnings } from '../log/node-warnings.ts';
import type { Job } from '../project/job.ts';
import { unprefixedIn } from '../project/settings-layers.ts';
import { showProgress } from '../report/progress.ts';
import { summaryOf } from '../report/summary.ts';
import type { StoredRun } from '../run/history.ts';
import type { Command } from '../run/plan.ts';
import { EXIT_CODES, type RunResult, runJob } from '../run/run-job.ts';
import { statsOf } from '../run/run-stats.ts';
import { CommandAlerts } from './alerts/command-alerts.ts';
import { exitCodeOf, explain } from './exit.ts';
import { formatTable } from './format-table.ts';
import { checkStatsFile, writeStatsFile } from './stats-file.ts';
import { tuneV8 } from './tune-v8.ts';
import { type StopSignal, startWatchdog } from './watchdog.ts';

export interface Execution {
  readonly command: Command;
  /** The spider as the user named it. */
  readonly spider: string;
  readonly statsFile?: string;
  /** Said before the run starts, whatever the log level. */
  readonly notice?: string;
}

const COMMAND_LINE = new Set(['-s', '-o', '--limit', 'the last run']);
const EARLY_EXIT =
  'The process ended before the run was finished. Either your code called process.exit(), or it waits for a promise that nothing can settle.';

/** Runs a job as a command does: with signals, a summary, the closing queries and an exit code. */
export async function execute(job: Job, execution: Execution): Promise<number> {
  const { statsFile } = execution;
  if (statsFile !== undefined) checkStatsFile(statsFile);
  const log = logFor(job);
  const interruption = new AbortController();
  let signalCode = EXIT_CODES.interrupted;
  const strayRejections = new Set<string>();
  let record: StoredRun | undefined;
  const alerts = new CommandAlerts(job, execution.command, log.logger);

  const tellWatchdog = startWatchdog({ onSecondSignal: leaveForSignal, onStall: leaveForStall });

  function leaveForSignal(signal: StopSignal): void {
    log.announce('WARNING', 'Exiting immediately. The same command resumes the run.');
    signalCode = 128 + constants.signals[signal];
    alertSignal();
    process.exit(signalCode);
  }

  /** Ctrl-C comes from a person, and SIGTERM from a scheduler that has ended the job before its time. */
  function alertSignal(): void {
    if (signalCode === EXIT_CODES.interrupted) alerts.dismiss();
    else alertFailure(signalCode, 'The run was stopped by SIGTERM. The same command resumes it.');
  }

  function alertFailure(exitCode: number, error: string): void {
    alerts.failed({ exitCode, error, run: record });
  }

  /** Code that computes cannot be stopped alone. Its frames are below this one, so the error has its file and line. */
  function leaveForStall(how: string): void {
    const stall = describeError(new Error(`The code has computed ${how}`));
    const [url] = [...stallListeners].map((listener) => listener(`${stall}.`));
    const next =
      url === undefined
        ? '. The same command resumes the run.'
        : ` on ${url}. The same command resumes the run, and counts that page as failed.`;
    log.announce('CRITICAL', stall + next, { exitCode: 1 });
    alertFailure(1, stall + next);
    process.exit(1);
  }

  function interrupt(signal: StopSignal): void {
    if (interruption.signal.aborted) leaveForSignal(signal);
    signalCode = 128 + constants.signals[signal];
    tellWatchdog();
    log.announce('WARNING', 'Stopping when the requests in progress are done. Press Ctrl-C again to exit immediately.');
    interruption.abort();
  }

  /** Nobody can say which item the lost work was for, so the run must not pass, even after a resume. */
  function stopForRejection(error: unknown): void {
    const cause = describeError(error);
    // Each request under way may meet the same fault.
    if (strayRejections.has(cause)) return;
    strayRejections.add(cause);
    const fault = `A promise that was not awaited has failed: ${cause}.`;
    log.announce('CRITICAL', fault);
    record?.faults.push(job.mask(fault));
    interruption.abort();
  }

  /** Node's own report would show secrets. Leaving at once is as safe as a kill. */
  function leaveForException(error: unknown): void {
    log.announce('CRITICAL', explain(error));
    alerts.threw(error, record);
    process.exit(exitCodeOf(error));
  }

  function failEarlyExit(code: number): void {
    if (code === 0) {
      log.announce(
        'CRITICAL',
        'process.exit() was called before the run was finished. To stop a run, throw CloseSpider.',
      );
      process.exitCode = EXIT_CODES.failed;
    }
    alertFailure(code || EXIT_CODES.failed, EARLY_EXIT);
  }

  process.on('SIGINT', interrupt).on('SIGTERM', interrupt).on('unhandledRejection', stopForRejection);
  process.on('uncaughtException', leaveForException).on('exit', failEarlyExit);
  const stopTuning = tuneV8({ hasThreads: job.settings.WORKERS > 0 });
  const restoreWarnings = logNodeWarnings(log.logger, job.settings);
  try {
    if (execution.notice !== undefined) log.announce('WARNING', execution.notice);
    for (const name of unprefixedIn(process.env, job)) {
      log.logger.warning(`${name} in .env or the environment is not read. Name it CRAWL_${name} to use it.`);
    }
    const result = await runJob(job, {
      command: execution.command,
      logger: log.logger,
      signal: interruption.signal,
      overrides: overridesOf(job),
      watch(begun, sinks) {
        record = begun;
        return showProgress(begun, sinks, log, job.settings);
      },
    });
    // A spider may name a counter after a URL.
    const stats = Object.fromEntries(
      Object.entries(statsOf(result.record)).map(([name, value]) => [job.mask(name), value]),
    );
    const endingCode = result.ending === 'interrupted' ? signalCode : EXIT_CODES[result.ending];
    const hasStrayRejection = strayRejections.size > 0;
    const exitCode = hasStrayRejection ? EXIT_CODES.failed : endingCode;
    printAnswers(result, job);
    const summary = summaryOf(result, {
      command: execution.spider,
      isDryRun: execution.command.sample !== undefined,
      hasStrayRejection,
    });
    log.announce(exitCode === 0 ? 'INFO' : 'ERROR', summary, { exitCode, stats });
    if (statsFile !== undefined) writeStatsFile(statsFile, { ...stats, exit_code: exitCode }, log.logger);
    if (hasStrayRejection)
      alertFailure(exitCode, `A promise that was not awaited has failed: ${[...strayRejections][0]}.`);
    else if (result.ending === 'interrupted') alertSignal();
    else await alerts.ended(result);
    return exitCode;
  } catch (error) {
    log.announce('CRITICAL', explain(error), { exitCode: exitCodeOf(error) });
    alerts.threw(error, record);
    return exitCodeOf(error);
  } finally {
    // The signal listeners stay, so that a late signal does not make a finished run look interrupted.
    process.off('unhandledRejection', stopForRejection);
    process.off('uncaughtException', leaveForException).off('exit', failEarlyExit);
    stopTuning();
    restoreWarnings();
    log.close();
  }
}

function overridesOf({ sources, settings }: Job): Record<string, unknown> {
  const names = [...sources].filter(([, from]) => from.some((source) => COMMAND_LINE.has(source)));
  return Object.fromEntries(names.map(([name]) => [name, settings[name] ?? null]));
}

function printAnswers({ answers }: RunResult, { settings }: Job): void {
  // Items on standard output must stay parseable.
  const isTaken = Object.keys(settings.FEEDS).some((uri) => /^(-|stdout:)(:?\w+)?$/.test(uri));
  const stream = isTaken ? process.stderr : process.stdout;
  for (const answer of answers) stream.write(`${answer.sql}\n${formatTable(answer)}\n`);
}
