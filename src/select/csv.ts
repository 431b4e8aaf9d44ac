import { messageOf } from '../errors.ts';
import { columnNames, toRecord } from './column-names.ts';
import { refuseUnknownOptions } from './known-options.ts';
import { lazyLibrary } from './lazy-library.ts';

const csvParse = lazyLibrary<typeof import('csv-parse/sync')>('csv-parse/sync');

export interface CsvOptions {
  /** Default: whichever of comma, semicolon, tab and bar the first line has most of. */
  delimiter?: string;
  /** Default: `"`. */
  quotechar?: string;
  /** The names of the columns, for a file that has no line of them. */
  headers?: readonly string[];
  /** For a file that is not UTF-8 and does not say so. */
  encoding?: string;
}

const DELIMITERS = [',', ';', '\t', '|'];

export function readCsv(text: string, options: CsvOptions): Record<string, string>[] {
  refuseUnknownOptions('csv()', options, ['delimiter', 'quotechar', 'headers', 'encoding']);
  // Excel reads a first line such as "sep=;" as the delimiter.
  const stated = /^\ufeff?sep=(.)\r?\n/.exec(text);
  const content = text.slice(stated?.[0].length);
  const lines = parseLines(content, options.delimiter ?? stated?.[1] ?? likeliestDelimiter(content), options.quotechar);
  const names = columnNames(options.headers ?? lines.shift()?.map((name) => name.trim()) ?? []);

  return lines.map((values, index) => {
    if (values.length < names.length || values.slice(names.length).some(Boolean)) {
      throw new SyntaxError(`Row ${index + 1} of the CSV has ${values.length} values for ${names.length} columns.`);
    }
    return toRecord(names, values);
  });
}

function parseLines(text: string, delimiter: string, quote = '"'): string[][] {
  try {
    return csvParse().parse(text, {
      delimiter,
      quote,
      escape: quote,
      bom: true,
      record_delimiter: ['\r\n', '\n', '\r'],
      relax_column_count: true,
      relax_quotes: true,
      skip_records_with_empty_values: true,
    });
  } catch (error) {
    throw new SyntaxError(`The response is not valid CSV: ${messageOf(error)}`);
  }
}

function likeliestDelimiter(text: string): string {
  const firstLine = /[^\r\n]+/.exec(text)?.[0].replace(/"[^"]*"/g, '') ?? '';
  const count = (delimiter: string) => firstLine.split(delimiter).length;
  return DELIMITERS.reduce((best, delimiter) => (count(delimiter) > count(best) ? delimiter : best));
}
