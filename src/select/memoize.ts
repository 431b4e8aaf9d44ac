import { detach } from './strings.ts';

/** Spiders use a few dozen selectors, but may also build one from every value that they scrape. */
const MAX_ENTRIES = 1000;

export function memoize<Value>(compute: (key: string) => Value): (key: string) => Value {
  const values = new Map<string, Value>();
  return (key) => {
    let value = values.get(key);
    if (value === undefined) {
      const ownKey = detach(key);
      value = compute(ownKey);
      if (values.size >= MAX_ENTRIES) values.clear();
      values.set(ownKey, value);
    }
    return value;
  };
}
