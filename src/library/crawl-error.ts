import type { StatValues } from '../spider/events.ts';

const INTERRUPTED = 130;

/** A run that did not end well. Its message is the run's summary. */
export class CrawlError extends Error {
  /** `AbortError` when the caller's signal stopped the run, as elsewhere in Node. */
  override readonly name: 'CrawlError' | 'AbortError';
  /** As the command's: 3 for failed checks, 4 for undelivered rows, 130 for an abort. */
  readonly exitCode: number;
  readonly stats: StatValues;

  constructor(summary: string, { exitCode, stats }: Pick<CrawlError, 'exitCode' | 'stats'>) {
    super(summary);
    this.name = exitCode === INTERRUPTED ? 'AbortError' : 'CrawlError';
    this.exitCode = exitCode;
    this.stats = stats;
  }
}
