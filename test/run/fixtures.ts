// Runs and setups as plain data, for the pure parts of a run.
import { newDeliveryCounts } from '../../src/delivery/delivery-counts.ts';
import { tableIdOf } from '../../src/delivery/sink.ts';
import { countsIn } from '../../src/pipeline/item-counts.ts';
import { Tables } from '../../src/project/tables.ts';
import { planRun } from '../../src/run/plan.ts';
import { newRunState } from '../../src/run/state.ts';
import { mergeSettings } from '../../src/settings/merge.ts';
import { newRunRecord } from '../../src/stats/run-record.ts';

export const TABLE_ID = tableIdOf({ sink: 'sql', route: '{}' });

export function setupOf(values = {}, { place = 'shop.db', tables = undefined } = {}) {
  const { settings } = mergeSettings([{ source: 'the test', values }]);
  const routeOf = ({ SQL_TABLE }) => SQL_TABLE && { table: SQL_TABLE };
  const sinks = [{ name: 'sql', destination: { capabilities: { place, hasTables: true }, routeOf } }];
  return { settings, sinks, tables: new Tables({ name: 'shop', tables }, settings) };
}

export function storedOf(runs = [], more = {}) {
  return {
    runs,
    wasClosing: false,
    lostFields: [],
    dropped: [],
    overtaken: [],
    absent: [],
    histories: [],
    depths: new Map(),
    now: new Date(),
    ...more,
  };
}

/** A run of one table, which has had `items` items and 100 requests. `state` is laid over a new run's. */
export function runOf(setup, { items = 0, gaps = 0, delivered = 0, pagesWithDoubtfulDrops = 0, ...state } = {}) {
  const plan = planRun({}, setup, storedOf());
  const record = newRunRecord(1, { spider: { name: 'shop' }, args: {}, mask: String }, 'shop');
  Object.assign(record.requests, { total: 100, ok: 100 - gaps, failed: gaps, gaps });
  const counts = countsIn(record.tables, '');
  counts.exported = items;
  counts.coverage.items = items;
  record.deliveries.set(TABLE_ID, { ...newDeliveryCounts('sql'), stored: items, delivered });
  const tables = { [TABLE_ID]: plan.tableFor(setup.sinks[0], '{}') };
  return { ...record, pagesWithDoubtfulDrops, state: { ...newRunState(plan.terms), tables, ...state } };
}
