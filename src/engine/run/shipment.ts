import { inspect } from 'node:util';
import { Courier } from '../../export/delivery/courier.ts';
import { DEFAULT_ROUTE, REJECTED_SINK, type Sink, type SinkState } from '../../export/delivery/sink.ts';
import type { Refusal } from '../../export/destination.ts';
import { hasKey, keyOf } from '../../item/identity.ts';
import type { Item, Row, Value } from '../../item/item.ts';
import { Snapshotter } from '../../item/snapshot.ts';
import type { Journal } from '../../journal/journal.ts';
import type { Parcel } from '../../journal/outbox.ts';
import type { Harvest } from '../../pipeline/harvest.ts';
import type { Job } from '../../project/job.ts';
import type { Tally } from '../stats/tally.ts';

export interface ShipmentParts {
  readonly job: Job;
  readonly journal: Journal;
  readonly tally: Tally;
  readonly signal: AbortSignal;
}

/** One run's rows, from the end of the chain to its destinations. Rejected items travel the same way, to a file. */
export class Shipment {
  /** The courier of rejected items is last, as the others may add to its load. */
  readonly couriers: readonly Courier[];
  /** Set by the crawl, which pauses while a destination is behind. */
  onCaughtUp: () => void = () => {};
  readonly #parts: ShipmentParts;
  /** For each request with staged rows, how many there are for each sink. */
  readonly #staged = new Map<number, { sink: string; count: number }[]>();

  constructor(sinks: readonly Sink[], parts: ShipmentParts) {
    const { job, journal, tally, signal } = parts;
    const { record } = tally;
    const options = {
      journal,
      signal,
      run: { id: record.id, number: record.number, startedAt: record.startedAt },
      retryTimes: job.settings.DELIVERY_RETRY_TIMES,
      logger: job.spider.logger,
      onWritten: (sink: Sink, rows: number, refused: readonly Refusal[]) => this.#written(sink, rows, refused),
      onCaughtUp: () => this.onCaughtUp(),
    };
    this.#parts = parts;
    this.couriers = sinks.flatMap((sink) => {
      const state = record.sinks[sink.name];
      return state === undefined ? [] : [new Courier(sink, state, options)];
    });
  }

  get isBehind(): boolean {
    return this.couriers.some((courier) => courier.isBehind);
  }

  /** Adds a harvest's rows to the outbox. */
  store(harvest: Harvest): void {
    for (const parcel of this.#takeParcels(harvest)) this.#add(parcel);
  }

  /** Sets a part of a large harvest aside, until `release`. */
  stage(harvest: Harvest): void {
    const counts = this.#staged.get(harvest.owner) ?? [];
    this.#staged.set(harvest.owner, counts);
    for (const parcel of this.#takeParcels(harvest)) {
      this.#parts.journal.outbox.stage(harvest.owner, parcel);
      counts.push({ sink: parcel.sink, count: parcel.rows.length });
    }
  }

  release(owner: number): void {
    this.#parts.journal.outbox.release(this.#parts.tally.record.number, owner);
    for (const { sink, count } of this.#staged.get(owner) ?? []) this.#stateOf(sink).stored += count;
    this.#staged.delete(owner);
  }

  dispatch(): void {
    for (const courier of this.couriers) courier.dispatch();
  }

  /** Delivers every row that is not held. */
  async drain(): Promise<void> {
    await Promise.all(this.couriers.slice(0, -1).map((courier) => courier.drain()));
    await this.couriers.at(-1)?.drain();
  }

  async finish(): Promise<void> {
    for (const courier of this.couriers) await courier.finish();
  }

  async stop(): Promise<void> {
    await Promise.all(this.couriers.map((courier) => courier.stop()));
  }

  #takeParcels(harvest: Harvest): Parcel[] {
    const { tally, job } = this.#parts;
    const { url, parcels, exported, dropped, rejected } = harvest;
    Object.assign(harvest, { parcels: [], exported: [], dropped: [], rejected: [] });

    tally.sample(parcels[0]?.rows ?? []);
    for (const item of tally.hears('itemScraped') ? exported : []) {
      tally.emit('itemScraped', { item: copyOf(item) as Item, url });
    }
    for (const { item, reason } of tally.hears('itemDropped') ? dropped : []) {
      tally.emit('itemDropped', { item, url, reason });
    }
    if (rejected.length === 0) return parcels;

    const rows = rejected.map(({ item, stage, reason }): Row => {
      tally.problem(
        'item',
        `${stage}: ${reason}`,
        { url, message: reason },
        `Rejected an item from ${url} at ${stage}: ${reason}`,
      );
      tally.emit('itemRejected', { item, url, reason });
      return { reason: job.mask(reason), stage, url: job.mask(url), item: copyOf(item) };
    });
    return [...parcels, { sink: REJECTED_SINK, route: DEFAULT_ROUTE, rows }];
  }

  #written({ name, destination }: Sink, rows: number, refused: readonly Refusal[]): void {
    const { tally, job, journal } = this.#parts;
    const { label } = destination;
    const { INCREMENTAL, ITEM_KEY } = job.settings;
    if (name === REJECTED_SINK) return;
    tally.emit('batchDelivered', { destination: label, rows });
    for (const { row, reason } of refused) {
      tally.problem('row', `${label}: ${reason}`, { message: reason }, `${label} refused a row: ${reason}`);
      this.#add({
        sink: REJECTED_SINK,
        route: DEFAULT_ROUTE,
        rows: [{ reason: job.mask(reason), stage: label, item: row }],
      });
      if (INCREMENTAL && hasKey(row, ITEM_KEY)) journal.versions.doubtItem(keyOf(row, ITEM_KEY));
    }
  }

  #add(parcel: Parcel): void {
    this.#parts.journal.outbox.add(this.#parts.tally.record.number, parcel);
    this.#stateOf(parcel.sink).stored += parcel.rows.length;
  }

  #stateOf(sink: string): SinkState {
    return this.#parts.tally.record.sinks[sink] as SinkState;
  }
}

/** An item may have been rejected because it is not data, and it is kept all the same. */
function copyOf(item: Item): Value {
  try {
    return new Snapshotter().row(item);
  } catch {
    return inspect(item, { breakLength: Infinity });
  }
}
