import type { Route, Target } from '../delivery/destination.ts';
import { REJECTED_SINK, routeIn, type Sink } from '../delivery/sink.ts';
import { DEFAULT_ROUTE } from '../journal/outbox.ts';
import { routingOf, type Table, type Tables } from '../project/tables.ts';
import type { RunState } from './state.ts';

/** The table whose rows take a route in a sink. */
export function tableAt(sink: Sink, route: string, tables: Tables): Table {
  const { table }: Route = JSON.parse(route);
  const isThere = (declared: Table) => routeIn(sink, routingOf(declared)) === JSON.stringify({ table });
  return (keepsTablesApart(sink) && tables.declared.find(isThere)) || tables.of({ SQL_TABLE: table });
}

/** How today's settings write to a route. A feed has one mode for all its rows, and a schema only if they share one. */
export function targetAt(sink: Sink, route: string, tables: Tables): Target {
  const { hasTables, fileMode = 'append' } = sink.destination.capabilities;
  const { mode, key, mergeKey, schema, onRemoved, historyIgnore } = tableAt(sink, route, tables);
  const lifetimes = { onRemoved, historyIgnore };
  if (hasTables) {
    return { route: JSON.parse(route), mode, key, mergeKey: mode === 'upsert' ? mergeKey : [], schema, ...lifetimes };
  }
  if (keepsTablesApart(sink)) return { route: JSON.parse(route), mode: fileMode, key: [], mergeKey: [], schema };
  const [first, ...others] = sink.name === REJECTED_SINK ? [] : tables.expected;
  return { route: {}, mode: fileMode, key: [], mergeKey: [], schema: others.length === 0 ? first?.schema : undefined };
}

/** The routes that a run is expected to write to. */
export function expectedRoutesOf(sink: Sink, tables: Tables): string[] {
  if (!keepsTablesApart(sink)) return [DEFAULT_ROUTE];
  return tables.expected.map((table) => routeIn(sink, routingOf(table)));
}

/** The expected routes that a run has no row for: those of declared tables, or the default one if it has used no other. */
export function unusedRoutesOf(sink: Sink, tables: Tables, state: RunState): string[] {
  const used = Object.values(state.tables).flatMap((table) => (table.sink === sink.name ? table.route : []));
  if (used.length > 0 && tables.declared.length === 0) return [];
  return expectedRoutesOf(sink, tables).filter((route) => !used.includes(route));
}

function keepsTablesApart({ destination: { capabilities } }: Sink): boolean {
  return capabilities.hasTables || capabilities.hasFilePerTable === true;
}
