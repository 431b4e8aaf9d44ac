import type { ItemCounts } from '../pipeline/item-counts.ts';
import type { RunRecord } from './run-record.ts';

/** A run that knows which of the spider's tables each of its deliveries fills. */
type RunWithTables = RunRecord & {
  readonly state: { readonly tables: Readonly<Record<string, { readonly name: string }>> };
};

/** The counts that balance: requests = ok + failed + skipped + pending, and items = the sum of the last four. */
export function totalsOf({ requests, items, tables, deliveries }: RunRecord) {
  const { total, ok, failed, skipped } = requests;
  const sumOf = (outcome: 'exported' | 'unchanged' | 'dropped' | 'rejected') =>
    [...tables.values()].reduce((sum, counts) => sum + counts[outcome], 0);
  const refused = Math.min(sumOf('exported'), worstRefusalsOf(deliveries).count);
  return {
    requests: total,
    ok,
    failed,
    skipped,
    pending: total - ok - failed - skipped,
    items,
    exported: sumOf('exported') - refused,
    unchanged: sumOf('unchanged'),
    dropped: sumOf('dropped'),
    rejected: sumOf('rejected') + refused,
  };
}

/** Each table's counts. As in the totals, a row that a destination refused is rejected and not exported. */
export function tableTotalsOf({ tables, deliveries, state }: RunWithTables): [string, ItemCounts][] {
  const worst = worstRefusalsOf(deliveries);
  const byTable = new Map<string | undefined, number>();
  for (const [id, { sink, refused }] of deliveries) {
    const name = state.tables[id]?.name;
    if (sink === worst.sink) byTable.set(name, (byTable.get(name) ?? 0) + refused);
  }
  return [...tables].map(([name, counts]) => {
    const refused = Math.min(counts.exported, byTable.get(name) ?? 0);
    return [name, { ...counts, exported: counts.exported - refused, rejected: counts.rejected + refused }];
  });
}

/** Destinations that refuse rows mostly refuse the same ones, so the worst stands for all. */
function worstRefusalsOf(deliveries: RunRecord['deliveries']): { sink?: string; count: number } {
  const bySink = new Map<string, number>();
  for (const { sink, refused } of deliveries.values()) bySink.set(sink, (bySink.get(sink) ?? 0) + refused);
  const [sink, count = 0] = [...bySink].sort(([, first], [, second]) => second - first)[0] ?? [];
  return { sink, count };
}

/** The run's own counts under the names that they have in the stats. */
export function namedCountsOf(record: RunRecord): Map<string, number> {
  const totals = totalsOf(record);
  const { start, startFailed, deadLinks, failedInStages, unchanged, cached } = record.requests;
  const ifAny = {
    'requests/start': start,
    'requests/start_failed': startFailed,
    'requests/dead_links': deadLinks,
    'requests/failed_in_stages': failedInStages,
    'incremental/unchanged_pages': unchanged,
    'httpcache/hit': cached,
  };
  const always = {
    'requests/total': totals.requests,
    'requests/ok': totals.ok,
    'requests/failed': totals.failed,
    'requests/skipped': totals.skipped,
    'requests/pending': totals.pending,
    'items/total': totals.items,
    'items/exported': totals.exported,
    'items/unchanged': totals.unchanged,
    'items/dropped': totals.dropped,
    'items/rejected': totals.rejected,
    item_scraped_count: totals.exported,
    item_dropped_count: totals.dropped,
  };
  return new Map([...Object.entries(ifAny).filter(([, count]) => count > 0), ...Object.entries(always)]);
}
