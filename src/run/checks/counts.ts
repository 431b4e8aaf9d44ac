import { countOf, formatCount, formatPercent } from '../../log/printable.ts';
import type { Settings } from '../../settings/schema.ts';
import { outputsOf, rowTimeIn } from '../history.ts';
import { describeJob } from '../jobs/job-identity.ts';
import type { ReplacedJob } from '../jobs/replaced-job.ts';
import { type FailedCheck, limitOf, OLDER_ROWS } from '../state.ts';
import { type Comparison, comparisonsOf, type Evidence, exceeds, median, TELLING_COUNT } from './evidence.ts';

interface Count {
  readonly table: Comparison['table'];
  readonly now: number;
  readonly usual: number;
}

/** A run that leaves pages out on purpose is expected to have fewer items, and is judged only by what it would delete. */
export function* checkCounts(evidence: Evidence): Generator<FailedCheck> {
  const { cutShortBy, isNarrowed } = evidence.run.state;
  const replaces = outputsOf(evidence.run).some(({ table }) => table.mode === 'replace');
  if (cutShortBy || (isNarrowed && evidence.gaps === 0 && !replaces)) return;
  const counts = comparisonsOf(evidence).map(({ table, now, usual }) => ({
    table,
    now: now.items,
    usual: median(usual.map(({ items }) => items)),
  }));
  const failures = counts.flatMap((count) => fallOf(count, evidence));
  yield* failures.length > 0 ? failures : fallOf(totalOf(counts, evidence), evidence);
}

/** Many tables may each be too small to tell. Those with a bound of their own stay out of the total. */
function totalOf(counts: readonly Count[], { checks }: Evidence): Count {
  const total = { table: { checks: { ...checks, maxCountDropWithGaps: null } }, now: 0, usual: 0 };
  // Where items have moved, the run has already been compared as a whole.
  if (counts.some(({ table }) => table.title === undefined)) return total;
  for (const { table, now, usual } of counts) {
    if (table.checks.maxCountDrop !== checks.maxCountDrop) continue;
    total.now += now;
    total.usual += usual;
  }
  return total;
}

function fallOf({ table, now, usual }: Count, evidence: Evidence): FailedCheck[] {
  const bound = boundPassed(usual - now, usual, table.checks, evidence);
  if (bound === undefined) return [];
  const fall = `The item count fell to ${formatCount(now)}, from ${formatCount(usual)} in the last good runs`;
  return [{ name: bound.name, table: table.title, message: `${fall}${bound.reason}.` }];
}

/** A write that deletes is measured against the rows that it would delete, so it needs no earlier run. */
export function* checkDeletions(evidence: Evidence): Generator<FailedCheck> {
  const { run, tables, measures, isSample } = evidence;
  const { cutShortBy } = run.state;
  for (const { id, table, counts } of outputsOf(run)) {
    const { deletes, newestAt, isFile, replacedJob, isOvertaken } = measures.get(id) ?? {};
    if (deletes === undefined) continue;
    const { title, checks } = tables.get(table.name);
    const failure = (name: string, message: string) => ({ name, message, table: title, protects: id });
    const loss = `${counts.label} would lose ${formatCount(deletes.lost)} of ${countOf(deletes.rows, 'row')}`;
    if (newestAt !== undefined && isNewerThanStored(newestAt, evidence)) {
      const refusal = `${counts.label} would be replaced from stored pages that are older than its rows.`;
      yield failure(OLDER_ROWS, refusal);
    } else if (isOvertaken) {
      yield failure(OLDER_ROWS, `A run that began after this one has already replaced the rows in ${counts.label}.`);
    }
    if (isSample) continue;
    if (cutShortBy && (deletes.lost > 0 || (table.mode === 'replace' && !isFile))) {
      const refusal = `The run was cut short by ${cutShortBy}, so it does not replace the rows in ${counts.label}.`;
      yield failure('cutShort', deletes.lost > 0 ? `${refusal} ${loss}.` : refusal);
      continue;
    }
    if (replacedJob !== undefined) {
      yield failure('otherJob', describeReplaced(counts.label, replacedJob));
      continue;
    }
    const unchanged = table.mode === 'replace' ? 0 : (run.tables.get(table.name)?.unchanged ?? 0);
    const bound = boundPassed(deletes.lost, deletes.rows + unchanged, checks, evidence);
    if (bound !== undefined) yield failure(bound.name, `${loss}${bound.reason}.`);
  }
}

/** Each removal has its own evidence, so gaps do not lower the bound. New items do not make up for those that go. */
export function* checkRemovals({ run, tables, measures }: Evidence): Generator<FailedCheck> {
  for (const { id, table, counts } of outputsOf(run)) {
    const { rows = 0, lost = 0, keyless = 0 } = measures.get(id)?.removes ?? {};
    const { title, checks, key } = tables.get(table.name);
    if (keyless > 0) {
      const message =
        `${counts.label} has ${countOf(keyless, 'current row')} without a field of the key ${key.join(', ')}, which would never ` +
        "be updated or removed. Check the key's spelling. If it is right, fill in the key, delete such rows, or use another table.";
      yield { name: 'ITEM_KEY', table: title, message, protects: id };
    }
    if (limitOf(run.state) !== undefined) continue;
    if (rows < TELLING_COUNT || !exceeds(lost / rows, checks.maxCountDrop)) continue;
    const loss = `${formatCount(lost)} of the ${countOf(rows, 'item')} in ${counts.label} would count as removed`;
    yield { name: 'maxCountDrop', table: title, message: `${loss} (CHECKS.maxCountDrop).`, protects: id };
  }
}

function describeReplaced(label: string, job: ReplacedJob): string {
  if (job === 'unknown') {
    return (
      `${label} has other items, and a replace would delete them. They may be another job's, as the runs table could not ` +
      'be read. Retry the run when it can be read, or set RUNS_TABLE_ENABLED=false.'
    );
  }
  return (
    `${label} has other items, from ${describeJob(job)}, and a replace would delete them. Give each job its own table, or ` +
    "use WRITE_MODE upsert with ON_REMOVED delete. If the jobs are meant to replace each other's rows, give them the same --job name."
  );
}

/** Whether a row was fetched after the stored pages that the run has used. */
function isNewerThanStored(rowTime: Date, { run, earlier }: Evidence): boolean {
  const { replays } = run.state.terms;
  if (replays) return rowTime.getTime() > replays.fetchedUntil;
  const fetcher = earlier.find(({ startedAt, activeAt }) => startedAt <= rowTime && rowTime <= activeAt);
  // A run that kept its responses has fetched nothing that is newer than they are.
  if (run.newestCachedAt === undefined || fetcher?.state.terms.usesStore) return false;
  // The rows of a run that is not known may have come from these very pages, so only the newest page tells.
  const pageTime = (fetcher && run.oldestCachedAt) ?? run.newestCachedAt;
  return rowTime.getTime() > rowTimeIn(earlier)(pageTime);
}

/** The check that a loss fails. What a run could not see is no evidence of a removal, so gaps allow only a small one. */
function boundPassed(lost: number, all: number, checks: Settings['CHECKS'], { gaps }: Evidence) {
  const { maxCountDrop, maxCountDropWithGaps } = checks;
  if (maxCountDrop === null) return undefined;
  if (all >= TELLING_COUNT && exceeds(lost / all, maxCountDrop)) {
    return { name: 'maxCountDrop', reason: ' (CHECKS.maxCountDrop)' };
  }
  if (gaps === 0 || !exceeds(lost / all, maxCountDropWithGaps)) return undefined;
  const cause = `${countOf(gaps, 'page')} failed, ${gaps === 1 ? 'was' : 'were'} skipped or gave nothing`;
  const reason = `. As ${cause}, at most ${formatPercent(maxCountDropWithGaps)} may be missing (CHECKS.maxCountDropWithGaps)`;
  return { name: 'maxCountDropWithGaps', reason };
}
