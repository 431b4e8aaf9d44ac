import { parseNumber, UsageError } from 'crawlpipe';

export interface RateCell {
  readonly currency: string;
  readonly text: string;
  /** The file and the line, for messages. */
  readonly place: string;
  readonly isCommaSeparated: boolean;
}

/** One locale with a decimal point, and one with a decimal comma. */
const LOCALES = ['en', 'de'];

/** Where a rate such as 1,234 can be read in two ways, the file's other rates decide. */
export function rateOf(cell: RateCell, allCells: readonly RateCell[]): number {
  const { currency, text, place, isCommaSeparated } = cell;
  const readings = readingsOf(text, LOCALES);
  if (readings.length === 0) {
    throw new UsageError(`${place}: the rate for ${currency} must be a number above zero, got "${text}".`);
  }
  const fileLocales = LOCALES.filter((locale) => allCells.every((other) => numberIn(other.text, locale)));
  const [rate, ...rivals] = readings.length === 1 ? readings : readingsOf(text, fileLocales);
  if (rate !== undefined && (rivals.length === 0 || (isCommaSeparated && !text.includes(',')))) return rate;
  throw new UsageError(
    `${place}: the rate for ${currency}, ${text}, could mean ${readings.join(' or ')}. ` +
      'Write it without a thousands mark, or with a fourth decimal.',
  );
}

function readingsOf(text: string, locales: readonly string[]): number[] {
  return [...new Set(locales.flatMap((locale) => numberIn(text, locale) ?? []))];
}

function numberIn(text: string, locale: string): number | undefined {
  try {
    const rate = parseNumber(text, { locale }) ?? 0;
    return rate > 0 && !text.includes('%') ? rate : undefined;
  } catch {
    return undefined;
  }
}
