/** What spiders yield and stages pass on. */
export type Item = Record<string, unknown>;

/** The plain data that items are reduced to before they are stored. */
export type Value = null | boolean | number | bigint | string | Date | Uint8Array | Value[] | Row;

/** An item as plain data. Rows in the outbox and in batches are never changed. */
export type Row = { [field: string]: Value };

/** The part of JSON Schema that decides column types. ajv sees the whole schema. */
export interface ItemSchema {
  readonly type?: string | readonly string[];
  readonly format?: string;
  readonly properties?: Readonly<Record<string, ItemSchema>>;
  readonly items?: ItemSchema;
  readonly required?: readonly string[];
  readonly [keyword: string]: unknown;
}
