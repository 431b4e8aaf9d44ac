import { messageOf } from '../errors.ts';
import type { Item } from '../item/item.ts';
import type { Harvest, Step } from './harvest.ts';

/** A step that drops the items for which `judge` gives a reason, and rejects those for which it throws. */
export function filterStep(key: string, judge: (item: Item, harvest: Harvest) => string | undefined): Step {
  return (items, harvest) =>
    items.filter((item) => {
      try {
        const reason = judge(item, harvest);
        if (reason !== undefined) harvest.drop(item, key, reason);
        return reason === undefined;
      } catch (error) {
        harvest.reject(item, key, messageOf(error));
        return false;
      }
    });
}
