import type { CurrentKeys } from '../../delivery/current-keys.ts';
import type { Target } from '../../delivery/destination.ts';
import { type Capabilities, columnsOf } from '../../delivery/schema/column.ts';
import { fitFields } from '../../delivery/schema/fit-rows.ts';
import type { RowColumns } from '../../item/rows.ts';
import { endNameOf, lifetimeNamesOf, storedNameOf } from './lifetime-columns.ts';
import { type KeyId, keyIdOf, looseIdOf, mayCompareLoosely, millisecondsOf, plainValue } from './stored-values.ts';
import type { TableReader } from './table-reader.ts';

interface Question {
  readonly target: Target;
  readonly spiderName: string;
  readonly capabilities: Capabilities;
  readonly since: Date | undefined;
}

export const NO_KEYS: CurrentKeys = {
  count: 0,
  placesOf: ({ length }) => new Array(length).fill(-1),
  keyAt: () => ({}),
  isNewer: () => false,
  isRepeated: () => false,
  timeAt: () => -Infinity,
};

/** Reads the keys of a table. An item's key is found among them as the cells that a write would make of it. */
export async function readCurrentKeys(reader: TableReader, question: Question): Promise<CurrentKeys> {
  const { target, spiderName, capabilities, since } = question;
  const names = target.key.map((field) => storedNameOf(field, lifetimeNamesOf(target)));
  const fixed = reader.columns.map((column) => ({ ...column, fixed: true }));

  function cellsOf(values: RowColumns['columns']) {
    const fields = names.map((name, place) => ({ name, values: values[place] ?? [] }));
    const { byField } = fitFields(fields, { capabilities, columns: fixed, schema: target.schema });
    return names.flatMap((name) => byField.get(name) ?? []);
  }

  const columns = columnsOf(cellsOf([])).filter(({ name }) => fixed.some((column) => column.name === name));
  const where = [reader.ownRows(spiderName), reader.isCurrent(endNameOf(target))];
  if (columns.length < names.length) return { ...NO_KEYS, keyless: (await reader.contents(where.join(' AND '))).rows };

  const places = new Map<KeyId, number>();
  const values = columns.map((): unknown[] => []);
  const times: number[] = [];
  const repeated = new Set<number>();
  let keyless = 0;
  const timeAt = (place: number) => times[place] ?? -Infinity;
  const wanted = { where, hasTime: since !== undefined, isGroup: target.mergeKey.length > 0 };
  await reader.keys(columns, wanted, (rows) => {
    for (const row of rows) {
      if (columns.some((_, part) => row[part] === null)) {
        keyless += 1;
        continue;
      }
      const id = keyIdOf(columns, (part) => row[part]);
      const place = places.get(id) ?? places.size;
      if (place < places.size) repeated.add(place);
      places.set(id, place);
      for (let part = 0; part < values.length; part++) (values[part] as unknown[])[place] = row[part];
      if (since) times[place] = Math.max(timeAt(place), millisecondsOf(row[columns.length]));
    }
  });

  let loosely: Map<string, number> | undefined;
  /** The table may have kept an earlier spelling of the key, and that row is then not missing. */
  function loosePlaceOf(id: KeyId): number | undefined {
    if (!columns.some(mayCompareLoosely)) return undefined;
    loosely ??= new Map([...places].map(([stored, place]) => [looseIdOf(stored), place]));
    return loosely.get(looseIdOf(id));
  }

  return {
    count: places.size,
    keyless,
    placesOf({ length, columns: given }) {
      const key = cellsOf(given).map(({ cells }) => cells);
      const found = new Array<number>(length);
      for (let index = 0; index < length; index++) {
        // An item whose key the column refuses, such as '7' for 7, is on the site all the same.
        const id = keyIdOf(columns, (part) => key[part]?.[index] ?? given[part]?.[index]);
        found[index] = places.get(id) ?? loosePlaceOf(id) ?? -1;
      }
      return found;
    },
    keyAt: (place) =>
      Object.fromEntries(columns.map((column, part) => [target.key[part], plainValue(column, values[part]?.[place])])),
    isNewer: (place) => since !== undefined && timeAt(place) >= since.getTime(),
    isRepeated: (place) => repeated.has(place),
    timeAt,
  };
}
