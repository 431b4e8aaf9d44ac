import type { Row } from '../item/item.ts';
import { rowBuilder } from '../item/row-builder.ts';
import type { Hdf5Columns } from './columns.ts';
import { type Cells, Grid } from './grid.ts';
import { causeOf, type H5wasm, type Hdf5File, loadH5wasm, noteFailure, OpenFile } from './hdf5-file.ts';

type ColumnChoice = Hdf5Columns | ((file: Hdf5File) => Hdf5Columns);

/**
 * The rows of an HDF5 or netCDF-4 file: one for each cell of the grid that the columns' datasets span. The file is
 * open, and read in slices, only while the rows are iterated.
 *
 * @example
 * parse(response: Response) {
 *   return readHdf5(response.path, { lat: 'Geo/Latitude', time: 'Geo/Time', pixel: { index: 1 } });
 * }
 */
export async function readHdf5(path: string | undefined, columns: ColumnChoice): Promise<Generator<Row>> {
  if (path === undefined) {
    throw new TypeError('readHdf5 needs a file on disk. Start from a local path, or give the request a `save` option.');
  }
  return rowsOf(await loadH5wasm(), path, columns);
}

function* rowsOf(h5wasm: H5wasm, path: string, choice: ColumnChoice): Generator<Row> {
  let file: OpenFile | undefined;
  try {
    file = new OpenFile(h5wasm, path);
    const chosen = typeof choice === 'function' ? choice(file) : choice;
    const buildRow = rowBuilder<Cells>(Object.keys(chosen), (position) => `columns[${position}](row)`);
    for (const { rowCount, columns } of new Grid(file, chosen).slices()) {
      for (let row = 0; row < rowCount; row++) yield buildRow(columns, row);
    }
  } catch (error) {
    noteFailure();
    throw new Error(`Cannot read ${path}: ${causeOf(error)}`, { cause: error });
  } finally {
    file?.close();
  }
}
