import { waitingRowsOf } from '../delivery/delivery-counts.ts';
import { tableIdOf } from '../delivery/sink.ts';
import { UsageError } from '../errors.ts';
import { formatDuration } from '../log/printable.ts';
import type { Settings } from '../settings/schema.ts';
import { baselineIn, gapsOf, outputsOf, runsBefore, type StoredRun } from './history.ts';
import type { Command, Continued, Plan, Stored } from './plan.ts';
import { hasAppended } from './run-ids.ts';
import { CLOSING_QUERIES, isGood, isOver, OLDER_ROWS, statusOf } from './state.ts';
import { hasOtherArguments, type Naming, type Replayed, type Terms } from './terms.ts';

type Choice = Pick<Plan, 'continued' | 'warning'>;

export const LOST_TABLE = 'depends on the rows of a table that no longer exists, or has been emptied';

/** The good run that has done a command's work already. It needs no destination, so it is asked before the plan. */
export function repeatedRunOf(
  { intent = 'auto' }: Command,
  terms: Naming,
  { runs, sameId, wasClosing }: Pick<Stored, 'runs' | 'sameId' | 'wasClosing'>,
): StoredRun | undefined {
  if (sameId === undefined || !isGood(sameId.state) || intent === 'retry' || intent === 'publish') return undefined;
  refuseOtherArguments(sameId, terms);
  return wasClosing && sameId === runs[0] && intent === 'auto' ? undefined : sameId;
}

/** Gives the run to go on with. Without one a new run starts, and a warning may say why. */
export function chooseRun(intent: Command['intent'], terms: Terms, settings: Settings, stored: Stored): Choice {
  const [run] = stored.runs;
  if (intent === 'retry') {
    if (run === undefined) throw new UsageError('The job has no run to retry.');
    return goOn(run, 'retrying');
  }
  if (intent === 'publish') {
    if (run?.state.phase === 'failed' || (run?.state.isWaived && !isOver(run.state))) return goOn(run, 'waiving');
    const found = run === undefined ? 'The job has no run yet' : `The last run is ${statusOf(run.state)}`;
    throw new UsageError(`${found}. Only a run that failed its checks can be published.`);
  }

  if (intent === 'set-aside' || intent === 'fresh') return {};
  if (stored.sameId !== undefined && intent !== 'resume') return chooseById(stored.sameId, terms, settings, stored);
  if (run !== undefined && terms.replays !== undefined) refuseToDiscardHeldRows(run, terms.replays);
  if (run === undefined || (isOver(run.state) && !stored.wasClosing)) {
    if (intent !== 'resume') return {};
    throw new UsageError('There is no unfinished run to resume. Leave --resume out to start a new one.');
  }
  if (intent === 'resume') return goOn(run, 'resuming');
  const { source, replays, runId } = run.state.terms;
  const ageSecs = (stored.now.getTime() - run.activeAt.getTime()) / 1000;
  const canResume = !isOver(run.state) && (runId !== undefined || ageSecs <= settings.RESUME_MAX_AGE);
  if (terms.source === 'archive' && source === 'live' && canResume) {
    throw new UsageError(
      `Run ${run.number} is unfinished, and a replay would make it impossible to resume. Finish it first, or add --fresh to abandon it.`,
    );
  }
  // Cached responses must not finish a live run, nor live ones a replay.
  if (source !== terms.source || replays?.folder !== terms.replays?.folder) return {};
  if (terms.runId !== undefined || hasOtherArguments(run.state.terms, terms)) {
    const other = terms.runId === undefined ? 'other arguments' : 'another id';
    return isOver(run.state) ? {} : giveWay(run, `is unfinished, but this command has ${other}`);
  }
  if (ageSecs > settings.RESUME_MAX_AGE) {
    return giveWay(run, `was left unfinished ${formatDuration(ageSecs)} ago, longer than RESUME_MAX_AGE`);
  }
  if (isOutdated(run, stored)) return giveWay(run, overtakenReason(stored));
  return stored.dropped.length > 0 ? refill(run, stored.dropped, settings) : goOn(run, 'resuming');
}

/** The id says that this is the same run, so its age does not count. */
function chooseById(run: StoredRun, terms: Terms, settings: Settings, stored: Stored): Choice {
  const { runs, dropped } = stored;
  refuseOtherArguments(run, terms);
  if (run !== runs[0]) {
    if (!hasAppended(run)) return giveWay(run, 'had this id and did not pass, but has appended no row');
    throw new UsageError(
      `Run ${run.number} had this id and did not pass. It cannot continue, because the job has later runs, and a new run ` +
        'would append its rows again. Delete those rows unless you accept duplicates, and add --fresh.',
    );
  }
  if (dropped.length > 0 && !isGood(run.state)) return refill(run, dropped, settings);
  if (isOutdated(run, stored)) return giveWay(run, overtakenReason(stored));
  if (run.state.phase !== 'failed') return goOn(run, 'resuming');
  if (hasAppended(run) || canRetryRepair(run, terms, runs.slice(1))) return goOn(run, 'retrying');
  return giveWay(run, 'had this id and failed in a way that a retry cannot fix, but has appended no row');
}

export function overtakenReason({ overtaken }: Stored): string {
  return `cannot continue, because a later run has replaced the rows in ${overtaken.join(' and ')}`;
}

/** A new run can take the place of an overtaken one, unless it would append rows again. */
function isOutdated(run: StoredRun, { overtaken }: Stored): boolean {
  return overtaken.length > 0 && !isGood(run.state) && !hasAppended(run);
}

/** Under `STATE_URL` rows are lost with a disk, which nobody has asked for, so those that have lasted must not be doubled. */
function refill(run: StoredRun, dropped: Stored['dropped'], { STATE_URL }: Settings): Choice {
  const ids = dropped.map(tableIdOf);
  if (!STATE_URL || !hasAppended(run, ids)) return giveWay(run, LOST_TABLE);
  const labels = ids.map((id) => run.deliveries.get(id)?.label ?? 'one of its tables');
  throw new UsageError(
    `Run ${run.number} cannot continue, because the rows in ${labels.join(' and ')} are gone. Keep every destination on ` +
      'persistent storage. --fresh starts a new run, which appends its rows to the other destinations again. ' +
      'If only a feed is gone, --resume continues without its rows.',
  );
}

/** A replay of the same run makes its rows again, but that of an earlier one does not. */
function refuseToDiscardHeldRows(run: StoredRun, replays: Replayed): void {
  const holdsRows = outputsOf(run).some(({ table, counts }) => table.phase === 'held' && waitingRowsOf(counts) > 0);
  const isLaterFailure = run.state.phase === 'failed' && run.startedAt.getTime() > replays.startedAt;
  if (!holdsRows || !isLaterFailure || run.state.terms.source !== 'live') return;
  throw new UsageError(
    `Run ${run.number} failed its checks, and a replay of an earlier run would discard the rows that it holds back. ` +
      'Retry or publish it first, or add --fresh to discard them.',
  );
}

function canRetryRepair(run: StoredRun, { codeDigest }: Terms, earlier: readonly StoredRun[]): boolean {
  if (run.state.failedChecks.every(({ name }) => name === CLOSING_QUERIES)) return true;
  if (run.faults.length > 0 || run.state.cutShortBy !== undefined) return false;
  // A retry keeps the items that the run has, and most sites have a dead link to try again for ever.
  const isOtherCode = run.state.terms.codeDigest !== codeDigest;
  if (
    isOtherCode ||
    run.pagesWithDoubtfulDrops ||
    run.state.failedChecks.some(({ name, doubtsValues }) => doubtsValues || name === OLDER_ROWS)
  )
    return false;
  return run.requests.failed > 0 || gapsOf(run, baselineIn(runsBefore(run, earlier))).count > 0;
}

function refuseOtherArguments(run: StoredRun, terms: Naming): void {
  if (hasOtherArguments(run.state.terms, terms)) throw otherArgumentsError(run);
}

export function otherArgumentsError(run: StoredRun): UsageError {
  return new UsageError(
    `Run ${run.number} has this id, but other arguments: ${JSON.stringify(run.args)}. Give the same arguments, or another id.`,
  );
}

function goOn(run: StoredRun, by: Continued['by']): Choice {
  return { continued: { run, by } };
}

function giveWay(run: StoredRun, reason: string): Choice {
  return { warning: `Run ${run.number} ${reason}. A new run starts.` };
}
