import { readFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import JSON5 from 'json5';
import { messageOf, UsageError } from '../errors.ts';
import { isRecord } from '../item/objects.ts';
import type { Layer, MergedSettings } from '../settings/merge.ts';
import { isFile, MODULE_EXTENSIONS } from './module-files.ts';
import { importUserModule } from './user-module.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

const SETTINGS_FILES = [...MODULE_EXTENSIONS, '.json'].map((extension) => `settings${extension}`);
const SETTING_NAME = /^[A-Z][A-Z\d_]*$/;
const PREFIX = 'CRAWL_';
/** Settings whose names many other programs read from the environment. */
const COMMON_NAME = /^(?:LOG_\w+|WORKERS|ENCODING|USER_AGENT)$/;

/** The project's settings file, or the one that was named. */
export async function settingsFileLayer(projectDir: string, named: string | undefined): Promise<Layer> {
  const file = named === undefined ? findSettingsFile(projectDir) : resolve(projectDir, named);
  if (file === undefined) return { source: 'no settings file', values: {} };
  const source = relative(projectDir, file);
  if (!isFile(file)) throw new UsageError(`The settings file ${source} does not exist.`);

  const values = /\.json[c5]?$/i.test(file) ? await readJson(file, source) : await readModule(file, projectDir);
  if (!isRecord(values)) {
    throw new UsageError(`${source} must export an object of settings, as in: export default defineSettings({ … })`);
  }
  return { source, values: { ...values, $schema: undefined } };
}

export async function readDotEnv(projectDir: string): Promise<Environment> {
  const file = join(projectDir, '.env');
  if (!isFile(file)) return {};
  const { parse } = await import('dotenv');
  const text = await readText(file);
  const variables = parse(text);

  // dotenv passes over a line that it cannot read, which would leave a setting at its default unnoticed.
  const unread = text.match(/^(?!\s*#).{0,20}?\bCRAWL_\w+/gm)?.find((start) => !(nameIn(start) in variables));
  if (unread !== undefined) throw new UsageError(`.env: write ${nameIn(unread)} on its own line as NAME=value.`);
  // It also cuts a value at any #, where a shell and most people would not.
  const cut = /^\s*(?:export\s+)?(CRAWL_\w+)\s*=[ \t]*(?:[^\s'"`#][^#\r\n]*)?(?<![ \t])#/m.exec(text)?.[1];
  if (cut !== undefined) throw new UsageError(`.env: the value of ${cut} has a #. Put the value in single quotes.`);
  return variables;
}

export function environmentLayer(source: string, variables: Environment): Layer {
  const ours = Object.entries(variables).filter(([name]) => name.startsWith(PREFIX));
  return { source, values: Object.fromEntries(ours.map(([name, value]) => [name.slice(PREFIX.length), value])) };
}

/** Settings that lack the prefix and are set nowhere else. Other programs may own them, so it is no error. */
export function unprefixedIn(variables: Environment, { settings, sources }: MergedSettings): string[] {
  const names = Object.keys(settings).filter((name) => !COMMON_NAME.test(name));
  return names.filter((name) => variables[name] && !sources.has(name));
}

function nameIn(lineStart: string): string {
  return lineStart.slice(lineStart.indexOf(PREFIX));
}

export function findSettingsFile(projectDir: string): string | undefined {
  const found = SETTINGS_FILES.filter((name) => isFile(join(projectDir, name)));
  if (found.length > 1) {
    throw new UsageError(`There are several settings files: ${found.join(', ')}. Keep one, or pass --settings FILE.`);
  }
  return found[0] === undefined ? undefined : join(projectDir, found[0]);
}

async function readModule(file: string, projectDir: string): Promise<unknown> {
  const module = await importUserModule(file, projectDir);
  const named = Object.entries(module).filter(([name]) => SETTING_NAME.test(name));
  // A file that forgot its `export default` would leave every setting at its default unnoticed.
  if (!('default' in module)) return named.length > 0 ? module : undefined;
  return isRecord(module.default) ? { ...Object.fromEntries(named), ...module.default } : module.default;
}

export async function readJson(file: string, source: string): Promise<unknown> {
  const text = await readText(file);
  try {
    return JSON5.parse(text);
  } catch (error) {
    throw new UsageError(`${source} is not valid JSON: ${messageOf(error).replace('JSON5: ', '')}`);
  }
}

export async function readText(file: string): Promise<string> {
  const { decodeBuffer } = await import('encoding-sniffer');
  const text = decodeBuffer(readFileSync(file), { defaultEncoding: 'utf-8' });
  if (text.includes('\uFFFD')) throw new UsageError(`${relative('', file)} is not UTF-8. Save it as UTF-8.`);
  return text;
}
