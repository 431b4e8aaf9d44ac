import { uncached } from '../crawl/login.ts';
import { START_DONE } from '../crawl/start-feeder.ts';
import { waitingRowsOf } from '../delivery/delivery-counts.ts';
import { type Sink, tableIdOf } from '../delivery/sink.ts';
import { countOf } from '../log/printable.ts';
import { GAVE_BLANKS } from '../pipeline/blank-items.ts';
import { DEFAULT_TABLE } from '../project/tables.ts';
import { newRunRecord } from '../stats/run-record.ts';
import { totalsOf } from '../stats/totals.ts';
import { additionsTo } from './additions.ts';
import { baselineIn, gapsOf, lastingRunsIn, outputsOf, runsBefore, type StoredRun } from './history.ts';
import type { Continued } from './plan.ts';
import { hasMoved } from './refusals.ts';
import { Run, type RunParts } from './run.ts';
import { keepRunIds } from './run-ids.ts';
import { setAside } from './set-aside.ts';
import { isOpen, newRunState, type TableState, writeModeOf } from './state.ts';
import { targetAt } from './targets.ts';

export interface OpeningParts extends RunParts {
  readonly sinks: readonly Sink[];
  openRejected(run: StoredRun): Promise<Sink>;
}

/**
 * Opens the run that a plan names. A new one is not committed yet, so a usage error can still undo it. It gives an
 * earlier run that is undelivered if that one's rows cannot leave: no new one starts then, so rows keep their order.
 */
export async function openRun(parts: OpeningParts): Promise<Run> {
  const { job, plan, journal, incremental } = parts;
  const [last] = plan.earlier;
  if (plan.continued !== undefined) return reopen(plan.continued, parts);

  for (const table of plan.dropped) {
    const label = parts.sinks.find(({ name }) => name === table.sink)?.destination.labelOf(JSON.parse(table.route));
    job.spider.logger.info(`The table is missing from ${label}, or has lost its rows, so this run fills it again.`);
    incremental.forget(table);
  }
  for (const record of plan.superseded) {
    const run = await supersede(record, record === last, parts);
    if (run.isUndelivered) return run;
  }
  incremental.beginRun({ forgetsAll: plan.forgetsState });
  await forgetUndone(parts);
  journal.clearForNewRun(job.settings.KEEP_RUNS);
  // Otherwise a long row of failed or narrowed runs would push the good ones out, and the next bad run would pass.
  for (const good of lastingRunsIn(plan.earlier)) if (!journal.hasRun(good.number)) journal.saveRun(good);
  keepRunIds(plan.earlier, journal);
  const record = {
    ...newRunRecord((last?.number ?? 0) + 1, job, parts.tables.get(DEFAULT_TABLE).title),
    state: newRunState(plan.terms),
  };
  job.spider.logger.info(`Run ${record.number} of ${job.spider.name} has started.`);
  return new Run(record, [...parts.sinks, await parts.openRejected(record)], parts);
}

async function forgetUndone({ plan, journal, incremental, tables }: OpeningParts): Promise<void> {
  if (!plan.terms.isIncremental) return;
  await incremental.forgetUndone((sink, route) => ({
    target: targetAt(sink, route, tables),
    additions: additionsTo(sink, route, plan.earlier, journal),
  }));
}

/** Delivers what an earlier run may, and discards what it holds. The new run commits that last step, if it starts. */
async function supersede(record: StoredRun, isLatest: boolean, parts: OpeningParts): Promise<Run> {
  const { plan, journal } = parts;
  const isAtHand = ({ name }: Sink) => name in record.state.terms.places && !hasMoved(record, name, plan.terms);
  const sinks = [...parts.sinks.filter(isAtHand), await parts.openRejected(record)];
  const run = new Run(record, sinks, parts, { isLatest, isActive: false });
  const dropped = isLatest ? plan.dropped.map(tableIdOf) : [];
  const openTables = () => Object.values(run.state.tables).filter(isOpen);
  const isReplace = (table: TableState) => writeModeOf(table) === 'replace';
  const hold = (table: TableState) => run.apply({ type: 'table-held', id: tableIdOf(table) });

  const maySwap = run.state.phase === 'publishing' && !(isLatest && plan.isOvertaken);
  for (const table of openTables()) {
    if ((isReplace(table) && !maySwap) || dropped.includes(tableIdOf(table))) hold(table);
  }
  await run.delivery.drain();
  await run.publish();
  if (plan.setsAside) await setAside(run, parts);
  // The new run replaces that table anyway, so a swap that cannot be made must not stand in its way.
  for (const table of openTables().filter(isReplace)) hold(table);
  for (const writer of run.delivery.writers) {
    if (!openTables().some(({ sink }) => sink === writer.sink.name)) writer.error = undefined;
  }
  await run.close();
  if (run.isUndelivered) return run;

  discardHeldRows(record, parts);
  run.advanceState();
  run.apply({ type: 'abandoned' });
  journal.saveRun(record);
  return run;
}

function discardHeldRows(record: StoredRun, { job, journal, plan }: RunParts): void {
  const { logger } = job.spider;
  for (const { table, counts } of outputsOf(record)) {
    if (waitingRowsOf(counts) === 0) continue;
    const rows = `${countOf(waitingRowsOf(counts), 'row')} of run ${record.number}`;
    if (table.phase === 'held') {
      if (!plan.setsAside) logger.info(`${rows} were never published to ${counts.label}, and are discarded.`);
      journal.outbox.discard({ ...table, run: record.number });
    } else if (isOpen(table)) {
      const place = record.state.terms.places[table.sink];
      logger.warning(`${rows} wait for ${place}. The next run that has that destination will deliver them.`);
    }
  }
}

async function reopen({ run: record, by }: Continued, parts: OpeningParts) {
  const { job, plan } = parts;
  await forgetUndone(parts);
  const run = new Run(record, [...parts.sinks, await parts.openRejected(record)], parts);
  run.apply({ type: 'resumed', places: plan.terms.places });
  if (by === 'waiving') run.apply({ type: 'waived' });
  if (by === 'resuming') {
    const { ok, pending } = totalsOf(record);
    job.spider.logger.info(`Resuming run ${record.number}: ${countOf(ok, 'request')} done, ${pending} pending.`);
  }
  if (by === 'retrying') requeueGaps(run, parts);
  return run;
}

function requeueGaps(run: Run, { job, plan, journal }: RunParts): void {
  const { record } = run;
  const gaps = gapsOf(record, baselineIn(runsBefore(record, plan.earlier)));
  let count = 0;
  for (const trace of journal.frontier.unfruitful()) {
    if (trace.state !== 'failed' && !gaps.includes(trace)) continue;
    // An errback that has yielded items would yield them a second time.
    const request = trace.result.items ? { ...trace.request, errback: undefined } : trace.request;
    const gaveBlanks = trace.state === 'ok' && Boolean(trace.result.items);
    const marked = gaveBlanks ? { ...request, meta: { ...request.meta, [GAVE_BLANKS]: true } } : request;
    journal.frontier.reopen(trace.id, marked, trace.state === 'failed' ? request : uncached(request));
    run.stats.reopened(trace);
    count += 1;
  }
  job.spider.logger.info(`Retrying ${countOf(count, 'request')} of run ${record.number}.`);
  if (count === 0) return;
  if (run.state.phase !== 'crawling') journal.runStore('start').set(START_DONE, true);
  record.problems = record.problems.filter(({ kind }) => kind !== 'request');
  run.apply({ type: 'retried' });
}
