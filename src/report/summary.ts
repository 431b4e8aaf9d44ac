import { type DeliveryCounts, waitingRowsOf } from '../delivery/delivery-counts.ts';
import { REJECTED_SINK } from '../delivery/sink.ts';
import { countOf, formatCount, formatDuration } from '../log/printable.ts';
import type { ItemCounts } from '../pipeline/item-counts.ts';
import { outputsOf, type StoredRun } from '../run/history.ts';
import type { RunResult } from '../run/run-job.ts';
import { hasSeveralTables, titleIn } from '../run/run-stats.ts';
import type { TableState } from '../run/state.ts';
import { commonestProblemsOf, type RunRecord } from '../stats/run-record.ts';
import { tableTotalsOf, totalsOf } from '../stats/totals.ts';
import { adviceFor } from './advice.ts';
import { rowChangesOf } from './row-changes.ts';
import { failedChecksIn, formatTime, isOffline } from './verdict.ts';

const SHOWN_GROUPS = 5;
const SHOWN_CHANGES = 20;
const SHOWN_TABLES = 20;

const HEADLINES = {
  passed: 'finished',
  failed: 'FAILED its checks',
  undelivered: 'could NOT DELIVER its rows',
  interrupted: 'was interrupted',
};

const STRAY_HEADLINE = 'FAILED on a promise that was not awaited';
const STRAY_ADVICE =
  'Add the missing await, and start again with --fresh: a resumed run would not repeat the lost work, so it would fail too.';

interface SummaryOptions {
  /** How the job is named on the command line. */
  readonly command: string;
  readonly isDryRun?: boolean;
  /** A promise that nobody awaited has failed, which stopped the run. */
  readonly hasStrayRejection?: boolean;
}

/** The closing summary. */
export function summaryOf(result: RunResult, { command, isDryRun, hasStrayRejection }: SummaryOptions): string {
  const { record, ending } = result;
  if (result.isRepeat) {
    const when = `${formatTime(record.activeAt)} UTC`;
    return `Run ${record.number} of ${record.spider} has this id, and succeeded at ${when}. Nothing is left to do.`;
  }
  const subject = isDryRun ? `The dry run of ${record.spider}` : `Run ${record.number} of ${record.spider}`;
  const cut = record.state.cutShortBy === undefined ? '' : `, cut short by ${record.state.cutShortBy}`;
  const verdict = record.state.phase === 'accepted' ? 'was accepted and published' : HEADLINES[ending];
  const advice = hasStrayRejection ? [STRAY_ADVICE] : adviceFor(result, command);
  return [
    `${subject} ${hasStrayRejection ? STRAY_HEADLINE : verdict} after ${formatDuration(record.elapsedSecs)}${cut}.`,
    ...countLines(record),
    ...destinationLines(result, isDryRun),
    ...problemLines(record),
    ...(ending === 'failed' ? failedChecksIn(record).map((check) => `failed check: ${check}`) : []),
    ...(isDryRun ? ['Nothing was written to a destination.'] : advice),
  ].join('\n');
}

export function countLines(record: StoredRun): string[] {
  const totals = totalsOf(record);
  const { requests, ok, failed, skipped, pending } = totals;
  const aside = (reasons: string | undefined) => (reasons === undefined ? '' : ` (${reasons})`);
  const tables = hasSeveralTables(record) ? tableTotalsOf(record).slice(0, SHOWN_TABLES) : [];
  return [
    `requests: ${requests} = ${sumOf({ ok, failed, skipped, ...(pending > 0 && { pending }) })}${aside(skipReasonsOf(record))}`,
    cacheUseOf(record),
    `items: ${totals.items} = ${itemSumOf(totals)}${aside(dropReasonsOf(record))}`,
    ...tables.map(([name, counts]) => `  ${titleIn(record, name)}: ${itemSumOf(counts)}`),
    changesSinceLastRun(record),
  ].filter((line) => line !== undefined);
}

function itemSumOf({ exported, unchanged, dropped, rejected }: Omit<ItemCounts, 'coverage'>): string {
  return sumOf({ exported, ...(unchanged > 0 && { unchanged }), dropped, rejected });
}

function sumOf(parts: Record<string, number>): string {
  return Object.entries(parts)
    .map(([name, count]) => `${count} ${name}`)
    .join(' + ');
}

export function cacheUseOf(record: StoredRun): string | undefined {
  const { cached } = record.requests;
  const store = record.state.terms.replays ? 'the archive' : 'the cache';
  return cached === 0
    ? undefined
    : `${countOf(cached, 'page')} came from ${isOffline(record) ? 'the recordings' : store}`;
}

export function changesSinceLastRun({ counters, requests, state }: StoredRun): string | undefined {
  if (!state.terms.isIncremental) return undefined;
  const count = (name: string) => counters[`incremental/${name}`] ?? 0;
  const changes = ['new', 'changed', 'unchanged', 'removed'].map((change) => `${count(change)} ${change}`);
  return `since the last run: ${changes.join(', ')}; ${countOf(requests.unchanged, 'page')} not parsed again`;
}

export function skipReasonsOf(record: RunRecord): string | undefined {
  return reasonsOf(record, 'skipped', 'requests/skipped/');
}

export function dropReasonsOf(record: RunRecord): string | undefined {
  return reasonsOf(record, 'dropped by', 'item_dropped_reasons_count/');
}

function reasonsOf({ counters }: RunRecord, title: string, prefix: string): string | undefined {
  const reasons = Object.entries(counters).filter(([name]) => name.startsWith(prefix));
  const listed = reasons.map(([name, count]) => `${name.slice(prefix.length)} ${count}`);
  return listed.length === 0 ? undefined : `${title}: ${listed.join(', ')}`;
}

/** A destination's error stands once: with the first of its tables that has rows waiting, or else on a line of its own. */
function destinationLines({ record, deliveryErrors }: RunResult, isDryRun = false): string[] {
  const untold = new Map(deliveryErrors);
  const lines = outputsOf(record).flatMap(({ table, counts }) => {
    if (isDryRun) return planLines(table, counts);
    const error = waitingRowsOf(counts) > 0 ? untold.get(table.sink) : undefined;
    if (error !== undefined) untold.delete(table.sink);
    return outputLines(table, counts, error);
  });
  return [...lines, ...untold.values()];
}

function outputLines(table: TableState, counts: DeliveryCounts, error: string | undefined): string[] {
  const { sink, phase } = table;
  const { label, stored, delivered, refused, outdated } = counts;
  if (sink === REJECTED_SINK && error === undefined) return stored === 0 ? [] : [`rejected items are kept in ${label}`];
  const notes = changeLines([...rowChangesOf(table, counts), ...counts.changes]);
  if (phase === 'held' && error === undefined) {
    return [
      `${label}: left as it was; ${countOf(stored, 'row')} held back`,
      ...changeLines(rowChangesOf(table, counts)),
    ];
  }

  const parts = [`${countOf(delivered - outdated, 'row')} delivered`];
  if (outdated > 0) parts.push(`${formatCount(outdated)} skipped because the table has newer ones`);
  if (refused > 0) parts.push(`${formatCount(refused)} refused`);
  if (waitingRowsOf(counts) > 0) parts.push(`${formatCount(waitingRowsOf(counts))} kept in the journal`);
  return [`${label}: ${parts.join(', ')}${error === undefined ? '' : `. ${error}`}`, ...notes];
}

function planLines(table: TableState, counts: DeliveryCounts): string[] {
  if (table.sink === REJECTED_SINK) return [];
  const changes = [...rowChangesOf(table, counts), ...counts.changes];
  return [`${counts.label} would get ${countOf(counts.stored, 'row')}`, ...changes.map((change) => `  ${change}`)];
}

function changeLines(changes: readonly string[]): string[] {
  const more = changes.length > SHOWN_CHANGES ? [`and ${changes.length - SHOWN_CHANGES} more, in the report`] : [];
  return [...changes.slice(0, SHOWN_CHANGES), ...more].map((change) => `  ${change}`);
}

export function problemLines(record: RunRecord): string[] {
  const commonest = commonestProblemsOf(record).slice(0, SHOWN_GROUPS);
  return commonest.map(({ kind, title, count, examples: [example] }) => {
    const where = example?.url === undefined ? '' : `, first at ${example.url}`;
    return `${countOf(count, kind)} ${kind === 'request' ? 'failed' : 'rejected'} (${title})${where}`;
  });
}
