import { Delivery } from '../delivery/delivery.ts';
import type { Refusal } from '../delivery/destination.ts';
import type { Output } from '../delivery/output.ts';
import { REJECTED_SINK, type Sink, tableIdOf } from '../delivery/sink.ts';
import type { Incremental, Landing, TableAddress } from '../incremental/incremental.ts';
import type { Row } from '../item/item.ts';
import type { Journal } from '../journal/journal.ts';
import type { Job } from '../project/job.ts';
import type { Tables } from '../project/tables.ts';
import { refusedRows } from '../stats/item-events.ts';
import { StatsCollector } from '../stats/stats-collector.ts';
import { AppendingIds } from './appending-ids.ts';
import { rowTimeIn, type StoredRun } from './history.ts';
import { Outputs } from './outputs.ts';
import type { Plan } from './plan.ts';
import { passesChecks, type RunEvent, type RunState, transition } from './state.ts';

export interface RunParts {
  readonly job: Job;
  readonly tables: Tables;
  readonly plan: Plan;
  readonly journal: Journal;
  readonly incremental: Incremental;
  readonly signal: AbortSignal;
}

/** One run of a journal, with the means to deliver its rows. Each commit saves it, until it is closed. */
export class Run {
  readonly record: StoredRun;
  readonly stats: StatsCollector;
  readonly outputs: Outputs;
  readonly delivery: Delivery;
  readonly #parts: RunParts;
  /** The journal's sightings are this run's, so its writes advance the incremental state. */
  readonly #isCompared: boolean;
  readonly #stopSaving: () => void;

  /** `sinks` ends with the file of rejected items. */
  constructor(record: StoredRun, sinks: readonly Sink[], parts: RunParts, { isLatest = true, isActive = true } = {}) {
    const { job, journal, signal } = parts;
    const { spider, settings, mask } = job;
    this.record = record;
    this.#parts = parts;
    this.#isCompared = isLatest && record.state.terms.isIncremental;
    this.stats = new StatsCollector(record, spider.events, spider.logger, mask);
    const keptGroups = journal.runStore<readonly Row[]>(KEPT_GROUPS);
    this.outputs = new Outputs(record, { ...parts, sinks, keptGroups });
    const ids = new AppendingIds(record, parts);
    const appends = (output: Output) => parts.plan.writes && this.state.tables[tableIdOf(output)]?.mode === 'append';
    this.delivery = new Delivery(sinks, {
      journal,
      signal,
      run: { id: record.id, number: record.number, startedAt: record.startedAt },
      retryTimes: settings.DELIVERY_RETRY_TIMES,
      logger: spider.logger,
      outputFor: this.outputs.get,
      rowTimeOf: rowTimeIn(parts.plan.earlier, record.state.terms.replays),
      preparationFor: (sink, output) => (appends(output) ? ids.noterFor(sink) : undefined),
      onWriting: (output) => this.#writing(output),
      onWritten: (output, rows, refused) => this.#written(output, rows, refused),
    });
    this.#stopSaving = journal.beforeEachCommit(() => {
      if (isActive) this.stats.touch();
      journal.saveRun(record);
    });
  }

  get state(): RunState {
    return this.record.state;
  }

  /** Whether a destination has refused, or could not be reached. */
  get isUndelivered(): boolean {
    return this.delivery.errors.size > 0;
  }

  apply(event: RunEvent): void {
    this.record.state = transition(this.state, event);
  }

  /** Finishes the open tables, whose rows have all been delivered. This swaps a replace in. */
  async publish(): Promise<void> {
    const { job, plan } = this.#parts;
    const open = this.outputs.all.map(([, output]) => output).filter((output) => output.isOpen);
    const swapped = open.filter(({ target }) => target.mode === 'replace').map(({ counts }) => counts.label);
    if (swapped.length > 0 && plan.writes) job.spider.logger.info(`Publishing to ${swapped.join(', ')}.`);
    const onFinished = (output: Output) => this.apply({ type: 'table-published', id: tableIdOf(output) });
    for (const writer of this.delivery.writers) {
      const outputs = open.filter(({ sink }) => sink === writer.sink.name);
      if (writer.error === undefined) await writer.finish(outputs, onFinished);
    }
  }

  /** Makes what the published tables now hold the state that the next run compares with. */
  advanceState(): void {
    if (this.#isCompared) this.#parts.incremental.advance((table) => this.#landingOf(table));
  }

  async close(): Promise<void> {
    await this.delivery.stop();
    this.#stopSaving();
  }

  #landingOf(address: TableAddress): Landing {
    const table = this.state.tables[tableIdOf(address)];
    const counts = this.record.deliveries.get(tableIdOf(address));
    if (table === undefined || counts === undefined) return 'landed';
    if (table.phase !== 'published') return 'not-landed';
    // Sending those rows again is harmless in an upsert, and keeps the checks from losing sight of the empty column.
    const isAltered = counts.outdated > 0 || (counts.displaced.size > 0 && !passesChecks(this.state));
    return (table.mode === 'upsert' || table.mode === 'history') && isAltered ? 'doubtful' : 'landed';
  }

  #writing(output: Output): void {
    if (!this.#isCompared || output.target.mode === 'replace') this.#parts.incremental.forget(output);
  }

  #written(output: Output, rows: number, refused: readonly Refusal[]): void {
    const { label } = output.counts;
    if (output.sink === REJECTED_SINK) return;
    this.stats.listeners.emit('batchDelivered', { destination: label, rows });
    this.delivery.store(refusedRows(label, refused, this.stats, this.#parts.job.mask));
    const refusedItems = refused.map(({ row }) => row);
    if (this.#isCompared) this.#parts.incremental.doubt(output, refusedItems, output.target.key);
  }
}

export const KEPT_GROUPS = 'kept groups';
