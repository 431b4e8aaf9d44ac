import { messageOf } from '../errors.ts';
import { lazyLibrary } from '../lazy-library.ts';
import { columnNames, toRecord } from './column-names.ts';
import { refuseUnknownOptions } from './known-options.ts';

const csvParse = lazyLibrary<typeof import('csv-parse/sync')>('csv-parse/sync');

export interface CsvOptions {
  /** Default: whichever of comma, semicolon, tab and bar the first line has most of. */
  delimiter?: string;
  /** Default: `"`. */
  quotechar?: string;
  /** The names of the columns, for a file that has no line of them. */
  headers?: readonly string[];
  /** Lines to pass over at the top, such as a title. */
  skipLines?: number;
  /** For a file that is not UTF-8 and does not say so. */
  encoding?: string;
}

const SKIP_ADVICE = ' If the file has lines above its header, give csv({ skipLines }).';
const DELIMITERS = [',', ';', '\t', '|'];

export function readCsv(text: string, options: CsvOptions): Record<string, string>[] {
  refuseUnknownOptions('csv()', options, ['delimiter', 'quotechar', 'headers', 'skipLines', 'encoding']);
  // Excel reads a first line such as "sep=;" as the delimiter.
  const stated = /^\ufeff?sep=(.)\r?\n/.exec(text);
  let content = text.slice(stated?.[0].length);
  for (let line = 0; line < (options.skipLines ?? 0); line++) content = content.replace(/^[^\r\n]*\r?\n?/, '');

  const lines = parseLines(content, options.delimiter ?? stated?.[1] ?? likeliestDelimiter(content), options.quotechar);
  const names = columnNames(options.headers ?? takeHeader(lines));
  return lines.map((values, index) => {
    if (values.length < names.length || values.slice(names.length).some(Boolean)) {
      throw new SyntaxError(
        `Row ${index + 1} of the CSV has ${values.length} values for ${names.length} columns.${SKIP_ADVICE}`,
      );
    }
    return toRecord(names, values);
  });
}

function takeHeader(lines: string[][]): string[] {
  const header = lines.shift()?.map((name) => name.trim()) ?? [];
  // A delimiter at the end of every line makes no column.
  while (header.at(-1) === '' && lines.every((values) => !values[header.length - 1])) header.pop();
  if (header.length > 1 && header.slice(1).every((name) => name === '')) {
    throw new SyntaxError(`The CSV's first line, "${header[0]}", names only one of its columns.${SKIP_ADVICE}`);
  }
  return header;
}

function parseLines(text: string, delimiter: string, quote = '"'): string[][] {
  try {
    return csvParse().parse(text, {
      delimiter,
      quote,
      escape: quote,
      bom: true,
      // Only where the header shows that the space belongs to the delimiter.
      ltrim: firstLineOf(text).includes(`${delimiter} `) && delimiter !== '\t',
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
  const firstLine = firstLineOf(text);
  const count = (delimiter: string) => firstLine.split(delimiter).length;
  return DELIMITERS.reduce((best, delimiter) => (count(delimiter) > count(best) ? delimiter : best));
}

/** Without its quoted parts. */
function firstLineOf(text: string): string {
  return /[^\r\n]+/.exec(text)?.[0].replace(/"[^"]*"/g, '') ?? '';
}
