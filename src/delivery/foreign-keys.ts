import type { Destination, Route } from './destination.ts';

/** A destination whose tables may refuse a row until another table has the one that it refers to. */
export interface WithForeignKeys extends Destination {
  /** Those of `others` that the table has a foreign key to. Writes nothing. */
  parentsOf(route: Route, others: readonly Route[]): Promise<Route[]>;
}

export function knowsForeignKeys(destination: Destination): destination is WithForeignKeys {
  return 'parentsOf' in destination;
}
