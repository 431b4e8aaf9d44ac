import type { QueryResult } from '../delivery/destination.ts';
import { tableIdOf } from '../delivery/sink.ts';
import { expandQuery } from '../destinations/table/query-template.ts';
import { messageOf } from '../errors.ts';
import { failedChecksOf } from './checks/checks.ts';
import { baselineIn, runsBefore, type StoredRun } from './history.ts';
import { replacedJobOf } from './jobs/replaced-job.ts';
import { forecastFit, heldRowsOf, type Measure, measure } from './measure.ts';
import { noteFileVersions, noteGroups } from './overtaken.ts';
import { doubtAbout, evidenceOf } from './removals/evidence.ts';
import {
  addTablesWithKeys,
  isLeftMeasured,
  measureAgain,
  measureRemovals,
  type RemovalParts,
} from './removals/measure-removals.ts';
import { removeMissing } from './removals/remove-missing.ts';
import { KEPT_GROUPS, type Run, type RunParts } from './run.ts';
import type { RunsTable } from './runs-table/runs-table.ts';
import { sinkForQueries } from './sinks.ts';
import { CLOSING_QUERIES, type FailedCheck, passesChecks } from './state.ts';

export type Answer = QueryResult & { readonly sql: string };

/**
 * Delivers, checks and publishes a run, and gives the answers to its closing queries. Each step can be repeated after
 * a kill. The run stays unfinished if its crawl was interrupted, and while a destination fails.
 */
export async function conclude(run: Run, parts: RunParts, runsTable: RunsTable): Promise<Answer[]> {
  const { job, tables, plan } = parts;
  const { earlier } = plan;
  const isCrawled = run.state.phase !== 'crawling';
  const left = run.outputs.all.flatMap(([, output]) => (isLeftMeasured(output, parts) ? output : []));
  // A destination answers while it takes the last rows.
  const [history] = await Promise.all([
    isCrawled ? runsTable.history() : [],
    left.length === 0 && run.delivery.drain(),
  ]);
  if (!isCrawled) return [];

  const checks = job.settings.CHECKS;
  const baseline = baselineIn(runsBefore(run.record, history));
  const overtakenAt = await runsTable.overtakenAt();
  const removalParts = { ...parts, baseline, runsTable, overtakenAt };
  for (const output of left) {
    const writer = run.delivery.writerOf(output.sink);
    await writer?.attempt(() => measureAgain(output, writer.sink.destination, run, removalParts));
  }
  if (left.length > 0) await run.delivery.drain();
  addTablesWithKeys(run, parts);
  run.outputs.addExpected();
  while (run.state.phase === 'checking' && !run.isUndelivered) {
    const measures = await measureTables(run, removalParts);
    if (run.isUndelivered) break;
    const failed = failedChecksOf({ run: run.record, earlier, baseline, tables, measures, checks });
    run.apply({ type: 'checked', failed });
    await run.delivery.drain();
  }
  if (!run.isUndelivered) await removeMissing(run, removalParts);
  if (!run.isUndelivered) await run.publish();
  if (run.isUndelivered) return [];

  run.advanceState();
  // What an earlier night lacks may have been added since.
  if (run.state.terms.isIncremental && !plan.replays) await listRemovals(run, removalParts);
  const { answers, failed } = await runQueries(passesChecks(run.state) ? job.spider.closingQueries : [], run, parts);
  const sinks = run.delivery.writers.map(({ sink }) => sink);
  await noteFileVersions(run.record, sinks, parts.journal);
  run.apply({ type: 'ended', failed });
  return answers;
}

async function measureTables(run: Run, runParts: RemovalParts) {
  const { plan, journal, incremental, runsTable } = runParts;
  const measures = new Map<string, Measure>();
  // Such rows leave together with all other held ones, so what any table would refuse must be known beforehand.
  const awaitsVerdict = run.outputs.all.some(
    ([{ waitsFor }, { target }]) => waitsFor === 'checks' && target.mode !== 'replace',
  );
  for (const [table, output] of run.outputs.all) {
    const isReplace = output.target.mode === 'replace';
    const writer = run.delivery.writerOf(table.sink);
    if (writer === undefined || !(table.phase === 'held' || (table.phase === 'releasing' && isReplace))) continue;
    const { destination } = writer.sink;
    const id = tableIdOf(table);
    const parts = { journal, incremental, run: run.record, rowsInFile: rowsInFileOf(run, id, plan.earlier) };
    await writer.attempt(async () => {
      const measured = await measure(output, destination, parts);
      const removes = await measureRemovals(output, destination, run, runParts);
      const waitsForValues = awaitsVerdict || table.mode === 'history';
      const isForecast = destination.capabilities.hasTables && waitsForValues && !isReplace;
      const fit = isForecast ? await forecastFit(output, destination, parts) : undefined;
      const replacesRows = isReplace && table.phase === 'held' && Boolean(measured.deletes?.rows);
      const rows = () => heldRowsOf(journal, output);
      const replacedJob = replacesRows ? await replacedJobOf(output, destination, runsTable, rows) : undefined;
      const isOvertaken = table.phase === 'held' && measured.losesFreshRows && (await runsTable.hasLaterWriter(output));
      measures.set(id, { ...measured, ...fit, removes, replacedJob, isOvertaken });
      if (measured.groups !== undefined) noteGroups(table, measured.groups, journal);
      journal.runStore(KEPT_GROUPS).set(id, measured.keptGroups ?? []);
    });
  }
  return measures;
}

/** Runs that are whole are compared with each other already, and a file of changes has no usual size. */
function rowsInFileOf({ state }: Run, id: string, earlier: readonly StoredRun[]): number | undefined {
  if (state.cutShortBy === undefined || state.terms.isIncremental) return undefined;
  const lastWriter = earlier.find((run) => run.state.tables[id]?.phase === 'published');
  return lastWriter?.state.cutShortBy ? undefined : lastWriter?.deliveries.get(id)?.delivered;
}

async function listRemovals({ record, stats }: Run, parts: RemovalParts): Promise<void> {
  const { job, plan, incremental } = parts;
  const evidence = doubtAbout(record) === undefined ? evidenceOf(record, parts) : undefined;
  const removed = incremental.removals(evidence, record.startedAt.getTime());
  stats.counters.set(
    'incremental/removed',
    [...removed.values()].reduce((count, keys) => count + keys.size, 0),
  );
  if (plan.writes) await (await import('./removals/removed-lists.ts')).writeRemovedLists(job, record, removed);
}

async function runQueries(queries: readonly string[], run: Run, { job: { spider, mask } }: RunParts) {
  const { destination } = sinkForQueries(run.delivery.writers.map(({ sink }) => sink)) ?? {};
  const spelling = { table: spider.table ?? spider.name, quote: String, limit: (count: number) => `LIMIT ${count}` };
  const answers: Answer[] = [];
  const failed: FailedCheck[] = [];
  for (const query of destination?.query ? queries : []) {
    const sql = expandQuery(query, spelling);
    spider.logger.info(`Running the closing query: ${sql}`);
    try {
      answers.push({ sql, ...((await destination?.query?.(query)) as QueryResult) });
    } catch (error) {
      const message = `The closing query failed after the rows were delivered: ${sql}: ${messageOf(error)}`;
      failed.push({ name: CLOSING_QUERIES, message: mask(message) });
    }
  }
  return { answers, failed };
}
