import type { FromSchema, JSONSchema } from 'json-schema-to-ts';
import { BIGQUERY_SETTINGS } from './groups/bigquery.ts';
import { BROWSER_SETTINGS } from './groups/browser.ts';
import { CRAWL_SETTINGS } from './groups/crawl.ts';
import { FEED_SETTINGS } from './groups/feeds.ts';
import { FETCH_SETTINGS } from './groups/fetch.ts';
import { FILE_SETTINGS } from './groups/files.ts';
import { SQL_SETTINGS } from './groups/sql.ts';
import { WORKER_SETTINGS } from './groups/workers.ts';

export const SETTING_SCHEMAS = {
  ...CRAWL_SETTINGS,
  ...FETCH_SETTINGS,
  ...BROWSER_SETTINGS,
  ...BIGQUERY_SETTINGS,
  ...SQL_SETTINGS,
  ...FEED_SETTINGS,
  ...FILE_SETTINGS,
  ...WORKER_SETTINGS,
};

type Schemas = typeof SETTING_SCHEMAS;
type ValueOf<Schema> = Schema extends JSONSchema
  ? FromSchema<Schema, { keepDefaultedPropertiesOptional: true }>
  : never;

export type SettingName = keyof Schemas;

/** Checked settings. Names that crawlpipe does not know are the user's own. */
export type Settings = {
  readonly [Name in SettingName]: Schemas[Name] extends { default: unknown }
    ? ValueOf<Schemas[Name]>
    : ValueOf<Schemas[Name]> | undefined;
} & { readonly [name: string]: unknown };

/** Settings as users write them. One name may stand for a list of one. */
export type SettingsInput = {
  readonly [Name in SettingName]?:
    | ValueOf<Schemas[Name]>
    | (Schemas[Name] extends { type: 'array' } ? string : never)
    | null;
} & { readonly [name: string]: unknown };

export const DEFAULT_SETTINGS = Object.fromEntries(
  Object.entries(SETTING_SCHEMAS).map(([name, schema]) => [name, 'default' in schema ? schema.default : undefined]),
) as Settings;

/** Gives a settings file its types. */
export function defineSettings(settings: SettingsInput): SettingsInput {
  return settings;
}
