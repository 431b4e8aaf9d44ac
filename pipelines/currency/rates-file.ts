import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { Response, UsageError } from 'crawlpipe';
import { type RateCell, rateOf } from './rate-number.ts';

/** The comma comes last, because it is also a decimal mark. */
const DELIMITERS = ['\t', ';', '|', ','];
const COLUMNS = Array.from({ length: 32 }, (_, index) => `column ${index}`);

interface Line {
  readonly number: number;
  readonly delimiter: string;
  readonly cells: readonly string[];
}

/** Reads the rate of each of `currencies` from a `Currency,Rate` file. Lines about anything else are passed over. */
export function readRates(path: string, currencies: readonly string[]): Map<string, number> {
  const lines = readLines(path);
  const header = lines.find((line) => columnOf(line, 'currency') >= 0 && columnOf(line, 'rate') >= 0);
  const currencyColumn = header ? columnOf(header, 'currency') : 0;
  const rateColumn = header ? columnOf(header, 'rate') : 1;
  const width = header ? header.cells.findLastIndex((cell) => cell !== '') + 1 : 2;

  const cells: RateCell[] = [];
  for (const line of lines) {
    const currency = line.cells[currencyColumn]?.toUpperCase() ?? '';
    const text = line.cells[rateColumn] ?? '';
    if (!currencies.includes(currency) || text === '') continue;
    const place = `${path}, line ${line.number}`;
    if (line.delimiter === ',' && line.cells.slice(width).some((cell) => /^\d/.test(cell))) {
      throw new UsageError(`${place}: the rate for ${currency} is split by a comma. Write it with a decimal point.`);
    }
    cells.push({ currency, text, place, isCommaSeparated: line.delimiter === ',' });
  }

  const missing = currencies.filter((currency) => !cells.some((cell) => cell.currency === currency));
  if (missing.length > 0) {
    throw new UsageError(
      `${path} has no rate for ${missing.join(', ')}. Under the header Currency,Rate add a line such as ${missing[0]},1.5.`,
    );
  }
  return new Map(currencies.map((currency) => [currency, onlyRate(currency, cells)]));
}

function onlyRate(currency: string, cells: readonly RateCell[]): number {
  const [first, ...others] = cells.filter((cell) => cell.currency === currency) as [RateCell, ...RateCell[]];
  const rate = rateOf(first, cells);
  const rival = others.find((cell) => rateOf(cell, cells) !== rate);
  if (rival) {
    throw new UsageError(`${rival.place}: ${currency} has two rates, ${first.text} and ${rival.text}. Remove one.`);
  }
  return rate;
}

function columnOf(line: Line, name: string): number {
  return line.cells.findIndex((cell) => cell.toLowerCase() === name);
}

function readLines(path: string): Line[] {
  const url = pathToFileURL(path).href;
  let body: Buffer;
  try {
    body = readFileSync(path);
  } catch (error) {
    throw new UsageError(`Cannot read the rates file ${path}: ${(error as Error).message}. Name one with -a rates=.`);
  }
  const texts = new Response({ url, body }).text.split(/\r\n?|\n/);
  return texts.map((text, index) => {
    const unquoted = text.replace(/"[^"]*"/g, '').trim();
    const delimiter = DELIMITERS.find((candidate) => unquoted.includes(candidate)) ?? ',';
    return { number: index + 1, delimiter, cells: cellsOf(url, text, delimiter) };
  });
}

/** Each line is read by itself and filled up to one width, so that a title or a note cannot spoil the others. */
function cellsOf(url: string, text: string, delimiter: string): string[] {
  const body = text + delimiter.repeat(COLUMNS.length);
  try {
    const [record = {}] = new Response({ url, body }).csv({ delimiter, headers: COLUMNS });
    return Object.values(record).map((cell) => cell.replace(/^[\s"]+|[\s"]+$/g, ''));
  } catch {
    return [];
  }
}
