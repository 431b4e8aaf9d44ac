import { UsageError } from '../../errors.ts';
import { REJECTED_SINK, type Sink, waitingRowsOf } from '../../export/delivery/sink.ts';
import { countOf, formatDuration } from '../../log/printable.ts';
import { maskData } from '../../log/secrets.ts';
import { START_DONE } from '../crawl/start-feeder.ts';
import { newRunRecord, type RunRecord, totalsOf } from '../stats/run-record.ts';
import { bindStateTo } from './incremental-state.ts';
import { addSinks, Run, type RunParts } from './run.ts';

/** `auto` resumes a recent unfinished run, and otherwise starts a new one. */
export type Intent = 'auto' | 'resume' | 'fresh' | 'retry' | 'publish';

export interface Choices extends RunParts {
  readonly sinks: readonly Sink[];
  openRejected(record: RunRecord): Promise<Sink>;
}

export interface Chosen {
  readonly run: Run;
  /** `blocked` is an earlier run whose rows cannot be delivered. No new one starts, so rows keep their order. */
  readonly how: 'new' | 'continued' | 'blocked';
}

/** Finds the run that a command is to work on. A new one is not committed yet, so a usage error can still undo it. */
export async function chooseRun(intent: Intent, choices: Choices): Promise<Chosen> {
  const history = choices.journal.runs<RunRecord>();
  const [latest] = history;
  if (intent === 'retry') return { run: await retry(latest, choices), how: 'continued' };
  if (intent === 'publish') return { run: await publish(latest, choices), how: 'continued' };
  if (intent === 'resume' && latest?.status !== 'unfinished') {
    throw new UsageError('There is no unfinished run to resume. Leave --resume out to start a new one.');
  }
  if (latest?.status === 'unfinished' && (intent === 'resume' || (intent === 'auto' && isRecent(latest, choices)))) {
    const { ok, pending } = totalsOf(latest);
    const run = await reopen(latest, choices);
    choices.job.spider.logger.info(
      `Resuming run ${latest.number}: ${countOf(ok, 'request')} done, ${pending} pending.`,
    );
    return { run, how: 'continued' };
  }

  for (const record of history.toReversed()) {
    if (record.status !== 'unfinished' && Object.values(record.sinks).every(({ finished }) => finished)) continue;
    const run = await supersede(record, record === latest, choices);
    if (run.isUndelivered) return { run, how: 'blocked' };
  }
  return { run: await begin((latest?.number ?? 0) + 1, choices), how: 'new' };
}

function isRecent({ number, activeAt }: RunRecord, { job }: Choices): boolean {
  const ageSecs = (Date.now() - activeAt.getTime()) / 1000;
  if (ageSecs <= job.settings.RESUME_MAX_AGE) return true;
  job.spider.logger.warning(
    `Run ${number} was left unfinished ${formatDuration(ageSecs)} ago, longer than RESUME_MAX_AGE. A new run starts.`,
  );
  return false;
}

async function begin(number: number, choices: Choices): Promise<Run> {
  const { job, journal } = choices;
  const record = newRunRecord(number, job.spider.name, maskData(job.args, job.mask));
  const sinks = [...choices.sinks, await choices.openRejected(record)];
  journal.clearForNewRun(job.settings.KEEP_RUNS);
  if (job.settings.INCREMENTAL) bindStateTo(sinks, journal, job);
  addSinks(record, sinks, job);
  return new Run(record, sinks, choices);
}

async function supersede(record: RunRecord, isLatest: boolean, choices: Choices): Promise<Run> {
  const run = new Run(record, [...choices.sinks, await choices.openRejected(record)], choices);
  const { activeAt } = record;
  // Handing over old rows must not make the run look recent.
  choices.journal.beforeCommit = () => choices.journal.saveRun({ ...record, activeAt } as RunRecord);
  await run.supersede({ isLatest });
  choices.journal.commit();
  for (const state of Object.values(record.sinks)) {
    if (state.finished || run.isUndelivered || waitingRowsOf(state) === 0) continue;
    const rows = `${countOf(waitingRowsOf(state), 'row')} of run ${record.number}`;
    choices.job.spider.logger.warning(`${rows} wait for ${state.label}. A run with that destination delivers them.`);
  }
  return run;
}

async function reopen(record: RunRecord, choices: Choices): Promise<Run> {
  const before = Object.keys(record.sinks).filter((name) => name !== REJECTED_SINK);
  const now = choices.sinks.map(({ name }) => name);
  if (before.toSorted().join() !== now.toSorted().join()) {
    throw new UsageError(
      `Run ${record.number} writes to ${before.join(' and ')}, but this command to ${now.join(' and ')}. ` +
        'Give the same destinations to go on with it, or start a new run with --fresh.',
    );
  }
  record.status = 'unfinished';
  return new Run(record, [...choices.sinks, await choices.openRejected(record)], choices);
}

async function publish(latest: RunRecord | undefined, choices: Choices): Promise<Run> {
  if (latest?.status !== 'failed' && !(latest?.status === 'unfinished' && latest.isWaived)) {
    const found = latest === undefined ? 'The job has no run yet' : `The last run is ${latest.status}`;
    throw new UsageError(`${found}. Only a run that failed its checks can be published.`);
  }
  latest.isWaived = true;
  return reopen(latest, choices);
}

async function retry(latest: RunRecord | undefined, choices: Choices): Promise<Run> {
  if (latest === undefined) throw new UsageError('The job has no run to retry.');
  const { journal, job } = choices;
  const run = await reopen(latest, choices);
  const failed = journal.frontier.requeueFailed((request, { status }) => run.tally.countFailure(request, status, -1));
  job.spider.logger.info(`Retrying ${countOf(failed, 'failed request')} of run ${latest.number}.`);
  if (failed === 0) return run;

  if (latest.closeReason !== undefined) journal.runStore('start').set(START_DONE, true);
  latest.closeReason = undefined;
  latest.problems = latest.problems.filter(({ kind }) => kind !== 'request');
  for (const state of Object.values(latest.sinks)) {
    // What this run has swapped in must be added to now, not replaced.
    if (state.finished && state.mode === 'replace') state.mode = 'append';
    if (state.finished) Object.assign(state, { finished: false, round: state.round + 1, routes: [] });
  }
  return run;
}
