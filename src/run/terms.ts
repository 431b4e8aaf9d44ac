import { hash } from 'node:crypto';
import type { WriteMode } from '../delivery/destination.ts';
import type { Sink } from '../delivery/sink.ts';
import { maskData } from '../log/secrets.ts';
import type { Job } from '../project/job.ts';
import { DEFAULT_TABLE, type Tables, takesRemovals } from '../project/tables.ts';
import type { Settings } from '../settings/schema.ts';

/** Where a run's responses come from: the sites, the spider's recordings, the HTTP cache alone, or an archived run. */
export type Source = 'live' | 'offline' | 'cache' | 'archive';

/** The archived run that a replay parses again. Its times are in milliseconds since 1970. */
export interface Replayed {
  /** Its folder's name in the spider's archive. */
  readonly folder: string;
  readonly number: number;
  readonly startedAt: number;
  readonly fetchedUntil: number;
  readonly cutShortBy?: string;
}

/** What tells a job's runs apart. Only those of a named job can differ in their arguments. */
export interface Naming {
  readonly jobName?: string;
  readonly argsDigest?: string;
}

/** What a run was begun with. A command that goes on with it must agree, or its rows would be split or miswritten. */
export interface Terms extends Naming {
  /** The id that the scheduler gave it. */
  readonly runId?: string;
  /** Only a run with an id has it. */
  readonly codeDigest?: string;
  readonly source: Source;
  readonly replays?: Replayed;
  /** It reads or keeps stored responses. */
  readonly usesStore: boolean;
  /** Its rows got the time at which they were stored, and not their page's, as in release 0.1.0. */
  readonly stampsLate?: boolean;
  /** By sink. */
  readonly places: Readonly<Record<string, string>>;
  readonly modes: Readonly<Record<string, WriteMode>>;
  /** For each subject, what the run does about it, in words. A run of format 1 knows fewer subjects. */
  readonly rules: Readonly<Record<string, string>>;
  readonly isIncremental: boolean;
  /** It has noted the keys of its items from its start, without which it cannot tell what is gone. */
  readonly logsKeys?: boolean;
  /** A digest of each of a `CrawlSpider`'s rules. */
  readonly ruleOrder?: readonly string[];
}

export function termsOf(source: Source, settings: Settings, tables: Tables, sinks: readonly Sink[]): Terms {
  const { INCREMENTAL, HTTPCACHE_ENABLED } = settings;
  const { mode: defaultMode, key: defaultKey } = tables.get(DEFAULT_TABLE);
  const by = defaultKey.length > 0 ? `by ${defaultKey.join(', ')}` : 'without ITEM_KEY';
  const titles = tables.declared.map(({ title }) => title).sort();
  const rules: Record<string, string> = {
    incremental: INCREMENTAL ? `is INCREMENTAL ${by}` : 'is not INCREMENTAL',
    tables: titles.length > 0 ? `declares the tables ${titles.join(', ')}` : 'declares no tables',
  };
  const hasTables = sinks.some(({ destination }) => destination.capabilities.hasTables);
  const all = [tables.get(DEFAULT_TABLE), ...tables.declared];
  for (const { name, title, mode, key, mergeKey, onRemoved, isDeclared } of all) {
    if (isDeclared && hasTables) rules[`table ${name}`] = `is to ${verbOf(mode)} in ${title}`;
    if (hasTables && mode === 'upsert') rules[`removals ${name}`] = `is to ${onRemoved} the rows of removed items`;
    rules[`key ${name}`] = describeKey('key', key);
    if (hasTables && mode === 'upsert') rules[`merge key ${name}`] = describeKey('merge key', mergeKey);
  }
  const modes = Object.fromEntries(
    sinks.map(({ name, destination }) => [name, destination.capabilities.fileMode ?? defaultMode]),
  );
  const places = Object.fromEntries(sinks.map(({ name, destination }) => [name, destination.capabilities.place]));
  return {
    source,
    usesStore: HTTPCACHE_ENABLED || source !== 'live',
    places,
    modes,
    rules,
    isIncremental: INCREMENTAL,
    logsKeys: hasTables && all.some(takesRemovals),
  };
}

/** A password or a token may be renewed in the middle of a run, so it is left out. */
export function namingOf({ jobName, args }: Job): Naming {
  if (jobName === undefined) return {};
  const pairs = Object.entries(maskData(args, String)).sort();
  return { jobName, argsDigest: hash('sha256', JSON.stringify(pairs)) };
}

export function hasOtherArguments(run: Naming, command: Naming): boolean {
  return run.argsDigest !== command.argsDigest;
}

/** How a command's terms differ from a run's, apart from where its sinks are. */
export function differenceBetween(run: Terms, command: Terms): string | undefined {
  const [before, now] = [run, command].map(({ places }) => Object.keys(places).sort().join(' and '));
  if (before !== now) return `writes to ${before}, but this command writes to ${now}`;
  const sink = Object.keys(run.modes).find((name) => run.modes[name] !== command.modes[name]);
  if (sink) {
    return `uses the write mode ${run.modes[sink]} for ${run.places[sink]}, but this command uses ${command.modes[sink]}`;
  }
  const subject = Object.keys(run.rules).find((name) => run.rules[name] !== command.rules[name]);
  return subject && `${run.rules[subject]}, but this command ${command.rules[subject] ?? 'does not'}`;
}

function verbOf(mode: WriteMode | undefined): string | undefined {
  return mode === 'history' ? 'keep history' : mode;
}

function describeKey(noun: string, fields: readonly string[]): string {
  return fields.length === 0 ? `has no ${noun}` : `has the ${noun} ${fields.join(', ')}`;
}
