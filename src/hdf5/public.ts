export type { Hdf5Column, Hdf5Columns, Hdf5Value } from './columns.ts';
export type { Hdf5File } from './hdf5-file.ts';
export { readHdf5 } from './read-hdf5.ts';
export { tai93ToUtc } from './tai93.ts';
