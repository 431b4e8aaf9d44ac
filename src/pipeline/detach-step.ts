import type { Item } from '../item/item.ts';
import { detach } from '../select/strings.ts';

/** A stage may keep what it sees, and text that a spider has cut from a page would keep the whole page with it. */
export function detachTexts(items: Item[]): Item[] {
  for (const item of items) detachWithin(item);
  return items;
}

function detachWithin(holder: Record<string, unknown>): void {
  for (const key in holder) {
    const value = holder[key];
    if (typeof value === 'string') holder[key] = detach(value);
    else if (typeof value === 'object' && value !== null && !ArrayBuffer.isView(value)) detachWithin(value as Item);
  }
}
