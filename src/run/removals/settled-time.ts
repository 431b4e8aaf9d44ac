import type { Destination } from '../../delivery/destination.ts';
import { foldName } from '../../delivery/schema/names.ts';
import type { TableAddress } from '../../incremental/incremental.ts';
import type { Journal } from '../../journal/journal.ts';
import type { Store } from '../../store.ts';

/** Names that differ only in letter case may be one table, which then has the items of both. */
export function foldedLabelOf({ route }: TableAddress, destination: Destination): string {
  return foldName(destination.labelOf(JSON.parse(route)));
}

/**
 * The time of the last good, whole run that has judged a table's items, in milliseconds since 1970. That run leaves no
 * trace in an unchanged row, yet no older page may change or remove one.
 */
export class SettledTime {
  readonly #key: string;
  readonly #settled: Store<number>;
  /** When a replay last found the table empty. What the runs before that had written is gone. */
  readonly #emptied: Store<number>;

  constructor(journal: Journal, destination: Destination, table: TableAddress) {
    this.#key = `${destination.capabilities.place} ${foldedLabelOf(table, destination)}`;
    this.#settled = journal.jobStore('settled times');
    this.#emptied = journal.jobStore('emptied times');
  }

  get(): number | undefined {
    return this.#settled.get(this.#key);
  }

  advance(timeMs: number): void {
    if (timeMs > (this.get() ?? 0)) this.#settled.set(this.#key, timeMs);
  }

  /** Takes the time of a run that only the runs table knows. */
  learn(timeMs = 0): void {
    if (timeMs > (this.#emptied.get(this.#key) ?? 0)) this.advance(timeMs);
  }

  /** An empty table may have been dropped, and then any page is welcome to fill it again. */
  clear({ isReplay }: { isReplay: boolean }): void {
    this.#settled.delete(this.#key);
    if (isReplay) this.#emptied.set(this.#key, Date.now());
  }
}
