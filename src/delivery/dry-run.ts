import type { Destination } from './destination.ts';

/** Stands in for a destination: it checks and reads what the real one does, and reports what it would change. */
export function dryRunOf(destination: Destination): Destination {
  return {
    label: destination.label,
    capabilities: destination.capabilities,
    // One batch for the whole sample, so that the plan sees every field at once.
    batchingFor: () => ({ maxRows: Infinity, maxBytes: Infinity, maxWaitSecs: Infinity, concurrency: 1 }),
    routeOf: (row) => destination.routeOf(row),
    labelOf: (route) => destination.labelOf(route),
    fileOf: destination.fileOf?.bind(destination),
    inspectFile: destination.inspectFile?.bind(destination),
    hasStagedRows: destination.hasStagedRows?.bind(destination),
    hasLostFile: destination.hasLostFile?.bind(destination),
    open: (targets) => destination.open(targets),
    write: (batch) => destination.plan(batch),
    finish: async () => {},
    plan: (batch) => destination.plan(batch),
    fit: destination.fit?.bind(destination),
    hasTable: destination.hasTable?.bind(destination),
    keepsHistory: destination.keepsHistory?.bind(destination),
    isStageOvertaken: destination.isStageOvertaken?.bind(destination),
    inspect: destination.inspect?.bind(destination),
    countGroups: destination.countGroups?.bind(destination),
    currentKeys: destination.currentKeys?.bind(destination),
    remove: destination.remove && (async () => 0),
    ownTable: destination.ownTable?.bind(destination),
    close: () => destination.close(),
  };
}
