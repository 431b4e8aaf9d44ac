import { REJECTED_SINK, waitingRowsOf } from '../../export/delivery/sink.ts';
import type { Log } from '../../log/log.ts';
import { countOf, formatCount, formatDuration } from '../../log/printable.ts';
import type { Settings } from '../../settings/schema.ts';
import { type RunRecord, totalsOf } from './run-record.ts';

const REDRAW_MS = 200;
const BAR_WIDTH = 10;

/** Rates look back this many readings in a terminal, so that they settle without lagging. */
const LIVE_WINDOW = 25;

interface Reading {
  readonly atSecs: number;
  readonly done: number;
  readonly items: number;
}

/** Shows a live line in a terminal, and logs a line now and then elsewhere. Gives the function that stops it. */
export function showProgress(record: RunRecord, log: Log, settings: Settings): () => void {
  const isLive = log.isLive && (settings.LOG_LEVEL === 'INFO' || settings.LOG_LEVEL === 'DEBUG');
  const intervalMs = isLive ? REDRAW_MS : settings.LOGSTATS_INTERVAL * 1000;
  if (intervalMs === 0) return () => {};

  const readings = [readingOf(record)];
  function show(): void {
    readings.push(readingOf(record));
    if (readings.length > (isLive ? LIVE_WINDOW : 2)) readings.shift();
    const progress = progressOf(record, readings[0] as Reading, readings.at(-1) as Reading);
    if (isLive) log.showStatus(`${barOf(progress)} ${describe(progress, record)}`);
    else log.write('INFO', `Progress: ${describe(progress, record)}`, { progress });
  }

  const timer = setInterval(show, intervalMs).unref();
  if (isLive) show();
  return () => {
    clearInterval(timer);
    if (isLive) log.showStatus('');
  };
}

function readingOf(record: RunRecord): Reading {
  const { requests, pending, items } = totalsOf(record);
  return { atSecs: performance.now() / 1000, done: requests - pending, items };
}

function progressOf(record: RunRecord, first: Reading, last: Reading) {
  const { pending: queued, failed, rejected } = totalsOf(record);
  const seconds = Math.max(last.atSecs - first.atSecs, REDRAW_MS / 1000);
  const pagesPerSec = (last.done - first.done) / seconds;
  const itemsPerSec = (last.items - first.items) / seconds;
  const secondsLeft = pagesPerSec > 0 ? queued / pagesPerSec : undefined;
  return { done: last.done, queued, pagesPerSec, itemsPerSec, errors: failed + rejected, secondsLeft };
}

type Progress = ReturnType<typeof progressOf>;

function barOf({ done, queued }: Progress): string {
  const filled = Math.floor((BAR_WIDTH * done) / Math.max(1, done + queued));
  return '█'.repeat(filled) + '░'.repeat(BAR_WIDTH - filled);
}

function describe(
  { done, queued, pagesPerSec, itemsPerSec, errors, secondsLeft }: Progress,
  record: RunRecord,
): string {
  if (record.closeReason !== undefined) {
    const sinks = Object.entries(record.sinks).filter(([name]) => name !== REJECTED_SINK);
    return `delivering, ${countOf(Math.max(...sinks.map(([, state]) => waitingRowsOf(state))), 'row')} to go`;
  }
  const rates = `${formatRate(pagesPerSec)} pages/s, ${formatRate(itemsPerSec)} items/s`;
  const left = secondsLeft === undefined ? '' : `, ${formatDuration(secondsLeft)} left`;
  return `${formatCount(done)} done, ${formatCount(queued)} queued, ${rates}, ${countOf(errors, 'error')}${left}`;
}

function formatRate(rate: number): string {
  return rate < 10 ? rate.toFixed(1) : formatCount(rate);
}
