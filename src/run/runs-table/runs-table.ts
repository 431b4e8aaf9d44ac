import { setTimeout as sleep } from 'node:timers/promises';
import { type Destination, DestinationError } from '../../delivery/destination.ts';
import type { Output } from '../../delivery/output.ts';
import { type Sink, tableIdOf } from '../../delivery/sink.ts';
import { millisecondsOf } from '../../destinations/table/stored-values.ts';
import { messageOf } from '../../errors.ts';
import type { Job } from '../../project/job.ts';
import { baselineIn, runsBefore, type StoredRun } from '../history.ts';
import { identityIn, type JobIdentity } from '../jobs/job-identity.ts';
import type { Found } from '../own-tables.ts';
import { titleIn } from '../run-stats.ts';
import { jobIdOf, rowsOf, runsOf } from './run-rows.ts';
import { saveRows, selectInto, selectRecent, selectWithId } from './statements.ts';

const RUNS_TABLE = '_crawlpipe_runs';
const PATIENCE_SECS = 30;
const PAUSES_MS = [200, 1000, 3000];
const CLOSING_MS = 200;

export interface RunsTableParts {
  readonly job: Job;
  readonly run: StoredRun;
  readonly sinks: readonly Sink[];
  /** The job's other runs in its journal, the newest first. */
  readonly earlier: readonly StoredRun[];
  readonly patienceSecs?: number;
}

/** The job of an earlier run that had items for a table. */
export interface Writer extends JobIdentity {
  readonly isGood: boolean;
  readonly startedAtMs: number;
}

/** A job's runs as its destinations have them. Whatever goes wrong here is only a warning. */
export class RunsTable {
  readonly #parts: RunsTableParts;
  /** Those that answer queries for free come first. */
  readonly #sinks: readonly Sink[];
  /** A table has another output in each of its phases, so they are read again before each step. */
  readonly #writers = new WeakMap<Output, Promise<Writer[] | undefined>>();
  #history: Promise<readonly StoredRun[]> | undefined;
  #identity: JobIdentity | undefined;

  constructor(parts: RunsTableParts) {
    const able = parts.sinks.filter(({ destination }) => destination.ownTable !== undefined);
    const cost = ({ destination }: Sink) => Number(destination.capabilities.billsQueries ?? false);
    this.#parts = parts;
    this.#sinks = parts.job.settings.RUNS_TABLE_ENABLED ? able.sort((first, second) => cost(first) - cost(second)) : [];
  }

  get identity(): JobIdentity {
    const { job, run } = this.#parts;
    this.#identity ??= { jobId: jobIdOf(job, run.defaultTable), jobName: job.jobName, args: run.args };
    return this.#identity;
  }

  /**
   * The runs before this one, the newest first. They are the journal's, and if none of those is good enough to compare
   * with, also a destination's. Of the latter only the verdict, the times, the counts and the coverage are known.
   */
  history(): Promise<readonly StoredRun[]> {
    this.#history ??= this.#readHistory();
    return this.#history;
  }

  /** The good run that had this one's `--run-id` already. */
  async withSameId(): Promise<StoredRun | undefined> {
    const { runId } = this.#parts.run.state.terms;
    if (runId === undefined) return undefined;
    const read = (table: Destination) => selectWithId(table, this.identity.jobId, runId);
    for (const sink of this.#sinks) {
      const [found] = await this.#readRuns(sink, 'The run id was not looked up in', read);
      if (found !== undefined) return found;
    }
    return undefined;
  }

  /** For a run whose rows remove others, by sink: the start of the last good, whole run after it. */
  async overtakenAt(): Promise<Map<string, number>> {
    const { state, startedAt } = this.#parts.run;
    const { replays, logsKeys } = state.terms;
    const times = new Map<string, number>();
    if (!logsKeys) return times;
    for (const sink of this.#sinks) {
      const last = baselineIn(await this.#recentIn(sink)).find(
        ({ state }) => state.terms.source === 'live' && !state.isNarrowed,
      );
      const time = last?.startedAt.getTime() ?? 0;
      // A time in the future comes from a wrong clock, and not from a run.
      if (time > (replays?.fetchedUntil ?? startedAt.getTime()) && time < Date.now()) times.set(sink.name, time);
    }
    return times;
  }

  /** One for each of the spider's other runs, of any job, the newest first. It gives nothing if they cannot be read. */
  writersOf(output: Output): Promise<Writer[] | undefined> {
    const writers = this.#writers.get(output) ?? this.#readWriters(output);
    this.#writers.set(output, writers);
    return writers;
  }

  /** Whether a run that began after this one has written the table, and passed. */
  async hasLaterWriter(output: Output): Promise<boolean> {
    const ownMs = this.#parts.run.startedAt.getTime();
    return (await this.writersOf(output))?.some(({ isGood, startedAtMs }) => isGood && startedAtMs > ownMs) ?? false;
  }

  /** Saves the run, which is over, and those that gave way to it. Unless it `isNew`, it may have rows already. */
  async save({ isNew }: { isNew: boolean }): Promise<void> {
    const { job, run, earlier } = this.#parts;
    const lastEnded = earlier.findIndex(({ state }) => state.phase !== 'abandoned');
    const abandoned = lastEnded < 0 ? earlier : earlier.slice(0, lastEnded);
    const saveIn = (sink: Sink) =>
      this.#use(sink, `Run ${run.number} may be missing from`, async (table) => {
        await saveRows(table, run, rowsOf(run, sink.name, job), isNew);
        for (const other of abandoned) {
          const wroteHere = other.state.terms.places[sink.name] === sink.destination.capabilities.place;
          if (wroteHere) await saveRows(table, other, rowsOf(other, sink.name, job), false);
        }
      });
    await Promise.all(this.#sinks.map(saveIn));
  }

  async #readWriters(output: Output): Promise<Writer[] | undefined> {
    const { run } = this.#parts;
    const sink = this.#sinks.find(({ name }) => name === output.sink);
    const title = titleIn(run, run.state.tables[tableIdOf(output)]?.name ?? '');
    const read = async (table: Destination) =>
      (await selectInto(table, run, title)).map((row) => ({
        ...identityIn(row),
        isGood: row.status === 'passed' || row.status === 'accepted',
        startedAtMs: millisecondsOf(row.started_at),
      }));
    return sink === undefined ? [] : this.#use(sink, "The spider's other jobs were not looked up in", read);
  }

  async #readHistory(): Promise<readonly StoredRun[]> {
    const history = [...this.#parts.earlier];
    for (const sink of this.#sinks) {
      if (baselineIn(runsBefore(this.#parts.run, history)).length > 0) break;
      history.push(...(await this.#recentIn(sink)));
    }
    return history;
  }

  #recentIn(sink: Sink): Promise<StoredRun[]> {
    const { run } = this.#parts;
    const read = (table: Destination) => selectRecent(table, this.identity.jobId, run);
    return this.#readRuns(sink, 'This run is not compared with those in', read);
  }

  async #readRuns(sink: Sink, loss: string, read: (table: Destination) => Promise<Found>): Promise<StoredRun[]> {
    const { job, run } = this.#parts;
    return (await this.#use(sink, loss, async (table) => runsOf(await read(table), run, job))) ?? [];
  }

  async #use<Result>({ destination }: Sink, loss: string, work: (table: Destination) => Promise<Result>) {
    const { job, patienceSecs = PATIENCE_SECS } = this.#parts;
    const table = destination.ownTable?.(RUNS_TABLE) as Destination;
    const ending = new AbortController();
    const { signal } = ending;
    const timeUp = sleep(patienceSecs * 1000, undefined, { signal }).then(() => {
      throw new Error(`It took over ${patienceSecs} s`);
    });
    try {
      return await Promise.race([withRetries(() => work(table), signal), timeUp]);
    } catch (error) {
      const reason = job.mask(messageOf(error)).replace(/\.$/, '');
      job.spider.logger.warning(
        `${loss} ${table.labelOf({})}: ${reason}. RUNS_TABLE_ENABLED=false turns the runs table off.`,
      );
      return undefined;
    } finally {
      // Closing waits for a write that is under way, such as one behind a lock.
      await Promise.race([table.close(), sleep(CLOSING_MS, undefined, { signal })]).catch(() => {});
      ending.abort();
    }
  }
}

async function withRetries<Result>(work: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
  for (const pauseMs of PAUSES_MS) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof DestinationError && error.transient) || error.pausesTable) throw error;
      await sleep(Math.max(pauseMs, error.retryAfterMs), undefined, { signal });
    }
  }
  return work();
}
