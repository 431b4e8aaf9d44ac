import { hasRoutingKey, routeIn, routingKeysIn, type Sink } from '../delivery/sink.ts';
import type { Item, Row } from '../item/item.ts';
import type { Table, Tables } from '../project/tables.ts';
import type { Versions } from './versions.ts';

/** One table of one destination that takes changes. */
export interface Scope {
  readonly id: number;
  readonly sink: string;
  /** An `append` never alters a row. A `merge` replaces whole groups, so it needs every row of a page that is parsed. */
  readonly writes: 'append' | 'upsert' | 'merge';
}

/** Where the items with the same routing keys go. */
export interface Routing {
  readonly keys: Row;
  readonly table: Table;
  readonly scopes: readonly Scope[];
  /** Some destination is replaced by these items, so it needs all of them. */
  readonly needsAll: boolean;
}

export const CHANGES = 'changes ';

export function feedsIn(sinks: readonly Sink[]): Sink[] {
  return sinks.filter(({ destination }) => !destination.capabilities.hasTables);
}

/** With a key, a file of another name is one more file of changes, so feeds are told apart by their order. */
export function placeOfChanges(sinks: readonly Sink[], sink: Sink, hasKey: boolean): string {
  const { hasTables, place } = sink.destination.capabilities;
  return hasTables || !hasKey ? place : `${CHANGES}${feedsIn(sinks).indexOf(sink)}`;
}

/** A table that starts a history, or keeps or ignores other fields, needs every item again. */
function layoutOf({ key, mode, historyIgnore }: Table, { destination }: Sink): string[] {
  const { fields } = destination.capabilities;
  const saved = fields === undefined ? [] : [`only ${fields.toSorted().join(', ')}`];
  const ignored = historyIgnore.toSorted().map((field) => `ignoring ${field}`);
  return [...key, ...(mode === 'history' ? ['with history', ...ignored] : []), ...saved];
}

export class Routings {
  readonly #sinks: readonly Sink[];
  readonly #tables: Tables;
  readonly #versions: Versions;
  readonly #known = new Map<string, Routing>();

  constructor(sinks: readonly Sink[], tables: Tables, versions: Versions) {
    this.#sinks = sinks;
    this.#tables = tables;
    this.#versions = versions;
  }

  of(item: Item): Routing {
    const id = hasRoutingKey(item) ? JSON.stringify(routingKeysIn(item)) : '{}';
    const routing = this.#known.get(id) ?? this.#find(routingKeysIn(item));
    this.#known.set(id, routing);
    return routing;
  }

  #find(keys: Row): Routing {
    const table = this.#tables.of(keys);
    const hasKey = table.key.length > 0;
    const scopes = this.#sinks.flatMap((sink): Scope[] => {
      const { hasTables, fileMode } = sink.destination.capabilities;
      if (hasTables ? table.mode === 'replace' : fileMode === 'replace' && !hasKey) return [];
      const place = placeOfChanges(this.#sinks, sink, hasKey);
      const stored = { sink: sink.name, place, route: routeIn(sink, keys), name: table.name };
      const isAppended = !hasTables || table.mode === 'append';
      const id = this.#versions.enter(stored, isAppended ? table.key : layoutOf(table, sink));
      if (isAppended) return [{ id, sink: sink.name, writes: 'append' }];
      return [
        { id, sink: sink.name, writes: table.mode === 'upsert' && table.mergeKey.length > 0 ? 'merge' : 'upsert' },
      ];
    });
    return { keys, table, scopes, needsAll: scopes.length < this.#sinks.length };
  }
}
