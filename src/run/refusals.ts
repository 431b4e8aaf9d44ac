// The reasons for which a command cannot run. Each is a `UsageError`, raised while the run is planned.

import { UsageError } from '../errors.ts';
import { isUpsertedByKey, lacksKey, takesRemovals } from '../project/tables.ts';
import { LOST_TABLE, overtakenReason } from './choose-run.ts';
import { outputsOf, type StoredRun } from './history.ts';
import type { Command, Continued, Setup, Stored } from './plan.ts';
import { hasMovedRules } from './rule-order.ts';
import { isGood, isOver } from './state.ts';
import { differenceBetween, hasOtherArguments, type Terms } from './terms.ts';

export function refuseUnwritable({ settings, tables, sinks }: Setup): void {
  if (!sinks.some(({ destination }) => destination.capabilities.hasTables)) return;
  const keyless = tables.expected.find(lacksKey);
  if (keyless?.mode === 'history') {
    const [subject, option] = keyless.isDeclared
      ? [`The table ${keyless.title}`, 'its key']
      : ['WRITE_MODE', 'ITEM_KEY'];
    throw new UsageError(
      `${subject} is set to keep history, which needs the fields that identify an item. Set ${option}.`,
    );
  }
  if (keyless?.isDeclared) {
    throw new UsageError(
      `The table ${keyless.title} has the write mode upsert, but has no key. Give it a key, or a mergeKey.`,
    );
  }
  if (keyless !== undefined) {
    throw new UsageError('WRITE_MODE upsert needs the fields that identify a row. Set ITEM_KEY, or MERGE_KEY.');
  }
  if (settings.INCREMENTAL && tables.expected.every(({ mode, key }) => mode === 'replace' && key.length > 0)) {
    throw new UsageError(
      "INCREMENTAL exports only changed items, so replacing a table would delete the unchanged ones. Set WRITE_MODE to 'upsert'.",
    );
  }
}

export function refuseUnremovable({ settings, tables, sinks }: Setup): void {
  if (!sinks.some(({ destination }) => destination.capabilities.hasTables)) return;
  const taking = tables.expected.filter(takesRemovals);
  if (settings.ON_REMOVED !== 'keep' && taking.length === 0 && !tables.expected.some(isUpsertedByKey)) {
    throw new UsageError(`ON_REMOVED ${settings.ON_REMOVED} needs WRITE_MODE upsert, with ITEM_KEY and no MERGE_KEY.`);
  }
  for (const { title, key, historyIgnore } of taking) {
    const ignored = key.find((field) => historyIgnore.includes(field));
    if (ignored !== undefined) {
      throw new UsageError(
        `The history of ${title} cannot ignore its key field ${ignored}. Remove it from HISTORY_IGNORE, or from the table's historyIgnore.`,
      );
    }
  }
}

/** Any other mode would delete old versions, or give an item a second current one. */
export function refuseToBreakHistory({ histories: [label] }: Stored): void {
  if (label === undefined) return;
  throw new UsageError(
    `${label} keeps history, which another write mode would damage. Set WRITE_MODE, or the table's writeMode, to ` +
      'history. To stop keeping history, drop the column version_hash.',
  );
}

export function refuseToContinue(
  { run, by }: Continued,
  intent: Command['intent'],
  terms: Terms,
  stored: Stored,
): void {
  const refusal = (reason: string, advice: string) => new UsageError(`Run ${run.number} ${reason}. ${advice}`);
  const sameSettings = 'Use the same settings to continue it, or start a new run with --fresh.';
  if (terms.runId !== undefined && terms.runId !== run.state.terms.runId) {
    throw refusal('has another id', 'Only the last run of a job can be continued.');
  }
  if (hasOtherArguments(run.state.terms, terms)) {
    throw refusal(`has other arguments: ${JSON.stringify(run.args)}`, 'Give the same arguments to continue it.');
  }
  const difference = differenceBetween(run.state.terms, terms);
  if (difference !== undefined) throw refusal(difference, sameSettings);

  const moved = Object.keys(terms.places).find((sink) => hasMoved(run, sink, terms));
  if (moved !== undefined && intent !== 'resume') {
    const more = isOver(run.state) ? '' : ' If that is the same table at a new address, add --resume.';
    throw refusal(
      `writes to ${run.state.terms.places[moved]}, but this command writes to ${terms.places[moved]}`,
      sameSettings + more,
    );
  }
  if (stored.dropped.length > 0) throw refusal(LOST_TABLE, 'Start a new run, which fills it again.');
  // A good run that was killed as it closed has nothing left to write.
  if (stored.overtaken.length > 0 && !(by === 'resuming' && isGood(run.state))) {
    throw refusal(overtakenReason(stored), 'To replace them again, start a new run with --fresh.');
  }
  const mayFetch = run.state.phase === 'crawling' || by === 'retrying';
  if (mayFetch && hasMovedRules(run.state.terms.ruleOrder, terms.ruleOrder)) {
    throw refusal(
      "cannot continue, because the spider's rules have moved since it began, and its pages would go to the wrong callbacks",
      'Restore their order, with any new rule at the end, or start a new run with --fresh.',
    );
  }
  if (stored.lostFields.length > 0 && mayFetch) {
    const fields = stored.lostFields.join(', ');
    throw refusal(
      `cannot continue, because its callbacks change the spider's field ${fields}, which could not be saved with their rows`,
      `Keep such values in this.state or cbKwargs, and start a new run with --fresh.`,
    );
  }
}

/** Whether a run's rows belong in another place than the sink's. Until one has landed, a wrong place can be corrected. */
export function hasMoved(run: StoredRun, sink: string, { places }: Terms): boolean {
  if (run.state.terms.places[sink] === places[sink]) return false;
  return isOver(run.state) || outputsOf(run).some(({ table, counts }) => table.sink === sink && counts.delivered > 0);
}
