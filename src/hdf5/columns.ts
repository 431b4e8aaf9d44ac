import type { Value } from '../item/item.ts';

/** One value of a dataset. An integer is a bigint only where a number cannot hold it. */
export type Hdf5Value = number | bigint | string;

export interface DatasetColumn {
  /** The dataset's path in the file. */
  readonly dataset: string;
  /** The axis of the rows that the dataset's first dimension runs along. Default: 0, as for a value per scan. */
  readonly axis?: number;
  /** Stored values that mean null, besides those that the dataset's attributes name. */
  readonly fill?: readonly Hdf5Value[];
  /** Default: the attribute `scale_factor` or `ScaleFactor`, else 1. */
  readonly scale?: number;
  /** Added after scaling. Default: the attribute `add_offset` or `Offset`, else 0. */
  readonly offset?: number;
  /** Runs last, on each value that is not null. */
  convert?(value: Hdf5Value): Value;
}

/** The row's position along an axis. */
export interface IndexColumn {
  readonly index: number;
  /** The number of the first position. Default: 0. */
  readonly from?: number;
}

/** The same value in each row. */
export interface ConstantColumn {
  readonly value: Value;
}

/** Where a column's values come from. Text is the path of a dataset. */
export type Hdf5Column = string | DatasetColumn | IndexColumn | ConstantColumn;

export type Hdf5Columns = Readonly<Record<string, Hdf5Column>>;
