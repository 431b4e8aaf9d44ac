export type { FollowAllOptions } from '../spider/response.ts';
export type { CsvOptions } from './csv.ts';
export { type NumberOptions, parseNumber } from './parse-number.ts';
export { Selection } from './selection.ts';
export type { TableOptions } from './table/table.ts';
export type { XPathOptions } from './xpath/select.ts';
