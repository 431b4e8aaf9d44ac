import { setTimeout as sleep } from 'node:timers/promises';
import type { Tab } from './tab.ts';

/** How far above the end of the page a list's marker is looked for, in steps of most of a screen. */
const MAX_STEPS_UP = 12;
/** For pages that look at the scroll position at intervals, which gives no sign that anything is coming. */
const LAST_CHANCE_MS = 500;

interface Size {
  readonly height: number;
  readonly elements: number;
}

/** Scrolls until the page stops growing or has grown `limit` times, and gives the number of times that it grew. */
export async function scroll(tab: Tab, limit: number, settle: () => Promise<void>): Promise<number> {
  let largest = await tab.call<Size>('size');

  async function hasGrown(): Promise<boolean> {
    await settle();
    const { height, elements } = await tab.call<Size>('size');
    const isLarger = height > largest.height || elements > largest.elements;
    largest = { height: Math.max(height, largest.height), elements: Math.max(elements, largest.elements) };
    return isLarger;
  }

  async function loadMore(): Promise<boolean> {
    await tab.call('scrollDown');
    if (await hasGrown()) return true;

    // At the very end of the page, a tall footer hides the marker that asks for more.
    for (let step = 0; step < MAX_STEPS_UP && (await tab.call<boolean>('scrollUp')); step++) {
      if (await hasGrown()) return true;
    }
    await tab.call('scrollDown');
    await sleep(LAST_CHANCE_MS, undefined, { ref: false });
    return hasGrown();
  }

  let loads = 0;
  while (loads < limit && (await loadMore())) loads++;
  return loads;
}
