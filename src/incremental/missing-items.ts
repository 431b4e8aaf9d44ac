import type { CurrentKeys } from '../delivery/current-keys.ts';
import { tableIdOf } from '../delivery/sink.ts';
import { keyOf } from '../item/identity.ts';
import { filterColumns, type RowColumns } from '../item/rows.ts';
import type { TableAddress } from './incremental.ts';
import type { KeyLog, PageKeys } from './key-log.ts';
import type { Evidence } from './removals.ts';

/** An item that a table has and a run has not met. */
export interface MissingItem {
  /** Among the table's current keys. */
  readonly place: number;
  /** Whether the page that last gave it is known. */
  readonly isTraced: boolean;
  /**
   * There is evidence that it is `gone`, or the run has a gap that leaves it `unsure`, or it was `seen later` than the
   * run's pages.
   */
  readonly status: 'gone' | 'unsure' | 'seen later';
}

/** A table's keys beside those of a run. */
export interface ComparedKeys {
  readonly current: CurrentKeys;
  readonly missing: readonly MissingItem[];
  /** The run's keys that the table lacks. */
  readonly unstored: readonly RowColumns[];
  readonly timeMs: number;
}

export interface Search {
  readonly log: KeyLog;
  readonly table: TableAddress;
  /** The names under which the run has given items to that table. */
  readonly spellings: readonly TableAddress[];
  readonly key: readonly string[];
  readonly run: number;
  /** The time of the run's oldest page. What was seen later is beyond the run's knowledge. */
  readonly timeMs: number;
  readonly evidence: Evidence;
}

/** What is known of a key. Of several findings, the highest counts. */
const [UNTRACED, GONE, BEHIND_GAP, SEEN_LATER, PRESENT] = [0, 1, 2, 3, 4];

/** Also drops from the log what the run has made useless: the earlier pages of the items that it met. */
export function compareKeys(current: CurrentKeys, search: Search): ComparedKeys {
  const { log, table, key, run, timeMs, evidence } = search;
  const { covers, moved } = evidence;
  const findings = new Uint8Array(current.count).fill(UNTRACED);
  const unstored: RowColumns[] = [];
  let mostOnPage = 0;
  for (const { keys } of givenPages(search)) {
    mostOnPage = Math.max(mostOnPage, keys.length);
    const places = current.placesOf(keys);
    for (const place of places) if (place >= 0) findings[place] = PRESENT;
    if (places.includes(-1)) unstored.push(filterColumns(keys, (index) => places[index] === -1));
  }

  if (!findings.includes(UNTRACED)) log.forgetUntil(table, run, timeMs);
  for (const earlier of log.read(table, key, '<', run)) {
    const places = current.placesOf(earlier.keys);
    if (earlier.fetchedAt > timeMs) {
      for (const place of places) if (place >= 0 && findings[place] !== PRESENT) findings[place] = SEEN_LATER;
      continue;
    }
    const isMissing = (place: number) => place >= 0 && (findings[place] as number) < SEEN_LATER;
    const missing = places.filter(isMissing);
    const finding = missing.length > 0 && covers(earlier.page) ? GONE : BEHIND_GAP;
    for (const place of missing) findings[place] = Math.max(findings[place] as number, finding);
    log.narrow(earlier, (index) => isMissing(places[index] as number));
  }

  const missing: MissingItem[] = [];
  const coversAll = covers(null);
  for (const [place, finding] of findings.entries()) {
    if (finding === PRESENT) continue;
    const isGone = finding === GONE || (finding === UNTRACED && coversAll);
    const isLater = finding === SEEN_LATER || current.isNewer(place);
    const status = isGone ? 'gone' : 'unsure';
    missing.push({ place, isTraced: finding !== UNTRACED, status: isLater ? 'seen later' : status });
  }

  const idOf = ({ place }: MissingItem) => keyOf(current.keyAt(place), key);
  const left = missing.filter(({ status }) => status === 'gone');
  const awaited = moved.among(tableIdOf(table), left.map(idOf), { timeMs, hasSeveralOnPage: () => mostOnPage > 1 });
  const judged = (item: MissingItem): MissingItem => (awaited.has(idOf(item)) ? { ...item, status: 'unsure' } : item);
  return { current, missing: awaited.size === 0 ? missing : missing.map(judged), unstored, timeMs };
}

function* givenPages({ log, spellings, key, run }: Search): Generator<PageKeys> {
  for (const table of spellings) yield* log.read(table, key, '=', run);
}
