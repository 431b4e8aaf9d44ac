import { ITEM_OUTCOMES } from '../pipeline/item-counts.ts';
import { DEFAULT_TABLE } from '../project/tables.ts';
import type { StatValues } from '../spider/events.ts';
import { namedCountsOf, tableTotalsOf } from '../stats/totals.ts';
import type { StoredRun } from './history.ts';
import { statusOf } from './state.ts';

/** The run's figures by name, with Scrapy's names where it has one. */
export function statsOf(run: StoredRun): StatValues {
  const { state } = run;
  const stats: Record<string, number | string> = {
    ...run.counters,
    ...Object.fromEntries(namedCountsOf(run)),
    'run/id': run.id,
    'run/status': statusOf(state),
    start_time: run.startedAt.toISOString(),
    finish_time: run.activeAt.toISOString(),
    finish_reason: state.closeReason ?? 'shutdown',
    elapsed_time_seconds: run.elapsedSecs,
  };
  for (const [name, counts] of hasSeveralTables(run) ? tableTotalsOf(run) : []) {
    for (const outcome of ITEM_OUTCOMES) stats[`tables/${titleIn(run, name)}/${outcome}`] = counts[outcome];
  }
  for (const { versions, removed, withheld } of run.deliveries.values()) {
    const withheldCount = withheld?.reduce((sum, { count }) => sum + count, 0);
    for (const [name, count] of Object.entries({ ...versions, removed, removals_withheld: withheldCount })) {
      if (count !== undefined) stats[`rows/${name}`] = Number(stats[`rows/${name}`] ?? 0) + count;
    }
  }
  for (const { name, table, message } of state.failedChecks) {
    const key = `failed_checks/${table !== undefined && hasSeveralTables(run) ? `${table}/` : ''}${name}`;
    stats[key] = key in stats ? `${stats[key]} ${message}` : message;
  }
  if (state.failedChecks.length > 0) {
    stats['run/failed_checks'] = [...new Set(state.failedChecks.map(({ name }) => name))].join(', ');
  }
  return Object.fromEntries(Object.entries(stats).sort(([first], [second]) => (first < second ? -1 : 1)));
}

/** Whether its figures are worth giving by table. */
export function hasSeveralTables({ tables, state }: StoredRun): boolean {
  return [...tables.keys(), ...Object.values(state.tables).map(({ name }) => name)].some(
    (name) => name !== DEFAULT_TABLE,
  );
}

export function titleIn({ defaultTable }: StoredRun, name: string): string {
  return name === DEFAULT_TABLE ? defaultTable : name;
}
