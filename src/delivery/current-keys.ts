import type { Row } from '../item/item.ts';
import type { RowColumns } from '../item/rows.ts';

/** The keys of a spider's rows in a table that are neither closed nor marked as removed. Each has a place, from 0. */
export interface CurrentKeys {
  readonly count: number;
  /** How many such rows lack a field of the key, as all do if the table has no column for it. No item can match them. */
  readonly keyless?: number;
  /** For each of these keys, given as their fields, its place, or -1 if the table does not have it. */
  placesOf(keys: RowColumns): readonly number[];
  /** A key as its fields, in a form that `remove` takes. */
  keyAt(place: number): Row;
  /** Whether its row was fetched at or after the time that `currentKeys` was given. */
  isNewer(place: number): boolean;
  /** Whether several rows have it, as after appends. It says nothing of the groups of a merge key. */
  isRepeated(place: number): boolean;
  /** When its newest row was fetched. That is minus infinity if it is not known, or `currentKeys` was given no time. */
  timeAt(place: number): number;
}
