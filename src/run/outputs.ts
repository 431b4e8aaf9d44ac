import { newDeliveryCounts } from '../delivery/delivery-counts.ts';
import type { Output } from '../delivery/output.ts';
import { type Sink, tableIdOf } from '../delivery/sink.ts';
import type { TableAddress } from '../incremental/incremental.ts';
import type { Row } from '../item/item.ts';
import type { Journal } from '../journal/journal.ts';
import { DEFAULT_ROUTE } from '../journal/outbox.ts';
import { type Tables, takesRemovals } from '../project/tables.ts';
import type { Store } from '../store.ts';
import type { StoredRun } from './history.ts';
import type { Plan } from './plan.ts';
import { SettledTime } from './removals/settled-time.ts';
import { isOpen, type TableState, transition, writeModeOf } from './state.ts';
import { targetAt, unusedRoutesOf } from './targets.ts';

export interface OutputParts {
  readonly plan: Plan;
  readonly tables: Tables;
  readonly sinks: readonly Sink[];
  readonly keptGroups: Store<readonly Row[]>;
  readonly journal: Journal;
}

/** A run's tables as delivery sees them. A table joins the run with its first row. */
export class Outputs {
  readonly #run: StoredRun;
  readonly #parts: OutputParts;
  readonly #known = new WeakMap<TableState, Output>();

  constructor(run: StoredRun, parts: OutputParts) {
    this.#run = run;
    this.#parts = parts;
  }

  /** Those of the run's tables whose sinks are at hand, each after those that it refers to. */
  get all(): (readonly [TableState, Output])[] {
    const tables = Object.values(this.#run.state.tables).filter(({ sink }) => this.#sinkNamed(sink));
    tables.sort((first, second) => (first.depth ?? 0) - (second.depth ?? 0));
    return tables.map((table) => [table, this.get(table)]);
  }

  readonly get = (address: TableAddress): Output => {
    const table = this.#run.state.tables[tableIdOf(address)] ?? this.#add(address);
    const output = this.#known.get(table) ?? this.#build(table);
    this.#known.set(table, output);
    return output;
  };

  /** Adds the tables that have got no row. */
  addExpected(): void {
    const { sinks, tables } = this.#parts;
    for (const sink of sinks) {
      for (const route of unusedRoutesOf(sink, tables, this.#run.state)) this.get({ sink: sink.name, route });
    }
  }

  #add({ sink, route }: TableAddress): TableState {
    const table = this.#parts.plan.tableFor(this.#sinkNamed(sink) as Sink, route);
    this.#run.state = transition(this.#run.state, { type: 'table-added', table });
    return table;
  }

  #build(table: TableState): Output {
    const { tables, keptGroups, journal } = this.#parts;
    const { number, deliveries } = this.#run;
    const sink = this.#sinkNamed(table.sink) as Sink;
    const { route, round } = table;
    const id = tableIdOf(table);
    const today = targetAt(sink, route, tables);
    const target = {
      ...today,
      mode: writeModeOf(table),
      key: table.key ?? today.key,
      mergeKey: table.mergeKey ?? today.mergeKey,
      onRemoved: table.onRemoved,
      historyIgnore: table.historyIgnore,
    };
    const isPlain = route === DEFAULT_ROUTE && tables.declared.length === 0 && sink.destination.capabilities.hasTables;
    const counts = deliveries.get(id) ?? newDeliveryCounts(sink.name);
    counts.label = isPlain ? sink.destination.label : sink.destination.labelOf(target.route);
    deliveries.set(id, counts);
    return {
      run: number,
      sink: sink.name,
      route,
      round,
      depth: table.depth ?? 0,
      target,
      counts,
      isOpen: isOpen(table),
      keptGroups: keptGroups.get(id) ?? [],
      get notBeforeMs() {
        return takesRemovals(target) ? new SettledTime(journal, sink.destination, table).get() : undefined;
      },
    };
  }

  #sinkNamed(name: string): Sink | undefined {
    return this.#parts.sinks.find((sink) => sink.name === name);
  }
}
