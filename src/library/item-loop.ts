import type { Row } from '../item/item.ts';

interface Offer {
  readonly rows: readonly Row[];
  taken: number;
  settle(): void;
}

/** Hands rows from a run's delivery to the caller's `for await` loop. */
export class ItemLoop {
  readonly #leaving = new AbortController();
  #offer: Offer | undefined;
  #wake: () => void = () => {};
  #isOver = false;

  /** Aborts when the loop takes no more rows. */
  get signal(): AbortSignal {
    return this.#leaving.signal;
  }

  get isBusy(): boolean {
    return this.#offer !== undefined;
  }

  /** Gives the number of rows that the loop took: all of them, unless it was left. */
  offer(rows: readonly Row[]): Promise<number> {
    if (this.signal.aborted) return Promise.resolve(0);
    return new Promise((resolve) => {
      const offer = { rows, taken: 0, settle: () => resolve(offer.taken) };
      this.#offer = offer;
      this.#wake();
    });
  }

  readonly leave = (): void => {
    this.#leaving.abort();
    this.#settle();
  };

  /** The loop's side. However the loop ends, it ends after the run, and with the run's error. */
  itemsUntil(run: Promise<unknown>): AsyncIterator<Row> {
    const end = () => {
      this.#isOver = true;
      this.#wake();
    };
    run.then(end, end);

    const items = this.#items(run);
    return {
      next: () => items.next(),
      // A generator that is waiting for a row, or has not begun, would not hear of its own `return`.
      return: async () => {
        this.leave();
        await items.return();
        await run;
        return { done: true, value: undefined };
      },
    };
  }

  async *#items(run: Promise<unknown>): AsyncGenerator<Row, void> {
    while (!this.#isOver) {
      const offer = this.#offer;
      if (offer === undefined) {
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
        });
      } else if (offer.taken < offer.rows.length) {
        yield offer.rows[offer.taken++] as Row;
      } else {
        this.#settle();
      }
    }
    await run;
  }

  #settle(): void {
    this.#offer?.settle();
    this.#offer = undefined;
  }
}
