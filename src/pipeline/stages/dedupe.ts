import { UsageError } from '../../errors.ts';
import { digestOf, keyFaultOf, keyOf } from '../../item/identity.ts';
import { Snapshotter } from '../../item/snapshot.ts';
import type { Journal } from '../../journal/journal.ts';
import type { Tables } from '../../project/tables.ts';
import type { ExportFilter } from '../export-filter.ts';
import { filterStep } from '../filter-step.ts';
import type { Step } from '../pipeline-result.ts';

export interface DedupeParts {
  readonly journal: Journal;
  readonly tables: Tables;
  readonly filter: ExportFilter;
}

/** Drops an item whose key, or without a key whose whole content, came earlier in the run for the same table. */
export function dedupeStep(key: unknown, { journal, tables, filter }: DedupeParts): Step {
  const chosen = key === undefined || key === null ? undefined : [key].flat();
  if (chosen !== undefined && !chosen.every((field) => typeof field === 'string')) {
    throw new UsageError(`The key of dedupe must be a field's name or a list of them, got ${JSON.stringify(key)}.`);
  }
  return filterStep('dedupe', (item, result) => {
    const table = tables.of(item);
    const fields = table.hasOwnKey ? table.key : (chosen ?? table.key);
    const fault = keyFaultOf(item, fields);
    if (fault !== undefined) throw new Error(fault);
    const identity = fields.length > 0 ? keyOf(item, fields) : digestOf(new Snapshotter().row(item));
    const place = item.BIGQUERY_DATASET ? `${String(item.BIGQUERY_DATASET)}.${table.name}` : table.name;
    const mark = place === '' ? identity : JSON.stringify(place) + identity;
    filter.noteMark?.(mark, result);
    if (journal.mark(mark, result.origin.id)) return undefined;
    filter.noteDuplicate?.(item, result);
    return 'duplicate';
  });
}

/** Whether `dedupe` knew an item by this key, and not by other fields or by values that a later stage has changed. */
export function isMarkOf(key: string, mark: string): boolean {
  return mark.endsWith(key);
}
