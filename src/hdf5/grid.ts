import type { Dataset } from 'h5wasm/node';
import type { Value } from '../item/item.ts';
import type { ConstantColumn, DatasetColumn, Hdf5Columns, Hdf5Value, IndexColumn } from './columns.ts';
import { decoderOf } from './decoder.ts';
import type { OpenFile } from './hdf5-file.ts';

/** A column's value in a row of one slice, counted from the slice's start. */
export type Cells = (row: number) => Value;

export interface Slice {
  readonly rowCount: number;
  readonly columns: readonly Cells[];
}

/** Reads a column between two positions of the first axis. */
type Source = (start: number, end: number) => Cells;

const ROWS_PER_SLICE = 65_536;

/** The grid of rows that a file's datasets span together, each value spread over the axes that its dataset lacks. */
export class Grid {
  readonly #file: OpenFile;
  readonly #shape: number[] = [];
  readonly #sources: Source[];
  /** The most positions of the first axis in any dataset's chunk. */
  #chunkLength = 1;

  constructor(file: OpenFile, columns: Hdf5Columns) {
    this.#file = file;
    const described = Object.values(columns).map((column) =>
      typeof column === 'string' ? { dataset: column } : column,
    );
    this.#measure(described.filter((column) => 'dataset' in column));
    this.#sources = described.map((column) => this.#sourceOf(column));
  }

  *slices(): Generator<Slice> {
    const [length = 1] = this.#shape;
    const rowsPerPosition = this.#rowsFrom(1);
    if (rowsPerPosition === 0) return;
    // A slice takes whole chunks, since a chunk is decompressed anew for each slice that touches it.
    const step = Math.ceil(ROWS_PER_SLICE / rowsPerPosition / this.#chunkLength) * this.#chunkLength;
    for (let start = 0; start < length; start += step) {
      const end = Math.min(start + step, length);
      yield { rowCount: (end - start) * rowsPerPosition, columns: this.#sources.map((read) => read(start, end)) };
    }
  }

  #measure(columns: readonly DatasetColumn[]): void {
    if (columns.length === 0) throw new Error('no column names a dataset.');
    const measuredBy: string[] = [];
    for (const { dataset, axis: firstAxis = 0 } of columns) {
      const { shape, chunks } = this.#file.dataset(dataset).metadata;
      if (shape === null) throw new Error(`${dataset} holds no data.`);
      if (firstAxis === 0) this.#chunkLength = Math.max(this.#chunkLength, chunks?.[0] ?? 1);

      for (const [dimension, length] of shape.entries()) {
        const axis = firstAxis + dimension;
        this.#shape[axis] ??= length;
        measuredBy[axis] ??= dataset;
        if (this.#shape[axis] !== length) {
          const expected = `${measuredBy[axis]} has ${this.#shape[axis]}`;
          throw new Error(`${dataset} has ${length} values along axis ${axis}, where ${expected}.`);
        }
      }
    }
    for (const axis of this.#shape.keys()) this.#lengthOf(axis);
  }

  #sourceOf(column: DatasetColumn | IndexColumn | ConstantColumn): Source {
    if ('dataset' in column) return this.#datasetSource(this.#file.dataset(column.dataset), column);
    if ('index' in column) return this.#indexSource(column);
    if ('value' in column) return () => () => column.value;
    throw new Error(`a column needs a dataset, an index or a value, got ${JSON.stringify(column)}.`);
  }

  #indexSource({ index: axis, from = 0 }: IndexColumn): Source {
    const length = this.#lengthOf(axis);
    const repeats = this.#rowsFrom(axis + 1);
    return (start) => {
      const first = axis === 0 ? from + start : from;
      return (row) => first + (Math.floor(row / repeats) % length);
    };
  }

  #datasetSource(dataset: Dataset, column: DatasetColumn): Source {
    const decode = decoderOf(dataset, column);
    const { axis = 0 } = column;
    const rank = (dataset.shape as number[]).length;
    const repeats = this.#rowsFrom(axis + rank);

    return (start, end) => {
      const stored = (rank === 0 ? [dataset.value] : dataset.slice(axis === 0 ? [[start, end]] : [])) as Hdf5Value[];
      if (axis === 0 && repeats === 1) return (row) => decode(stored[row] as Hdf5Value);
      const values = Array.from(stored, (value) => decode(value));
      return (row) => values[Math.floor(row / repeats) % values.length] as Value;
    };
  }

  #lengthOf(axis: number): number {
    const length = this.#shape[axis];
    if (length === undefined) throw new Error(`no column's dataset runs along axis ${axis}.`);
    return length;
  }

  /** The rows that this axis and the later ones span. */
  #rowsFrom(axis: number): number {
    return this.#shape.slice(axis).reduce((product, length) => product * length, 1);
  }
}
