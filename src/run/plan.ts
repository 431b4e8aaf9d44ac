import type { Sample } from '../crawl/limits.ts';
import { REJECTED_SINK, type Sink, tableIdOf } from '../delivery/sink.ts';
import type { Recordings } from '../fetch/create-transport.ts';
import type { TableAddress } from '../incremental/incremental.ts';
import { type Tables, takesRemovals } from '../project/tables.ts';
import type { Settings } from '../settings/schema.ts';
import { chooseRun } from './choose-run.ts';
import type { StoredRun } from './history.ts';
import { refuseToBreakHistory, refuseToContinue, refuseUnremovable, refuseUnwritable } from './refusals.ts';
import { isOpen, isOver, type TableState } from './state.ts';
import { tableAt, targetAt } from './targets.ts';
import { type Naming, type Replayed, type Source, type Terms, termsOf } from './terms.ts';

/** What the user has asked for. */
export interface Command {
  /**
   * `auto` resumes a recent unfinished run, and otherwise starts a new one. `fresh` forgets incremental state too, and
   * `set-aside` writes the rows that cannot be delivered to files.
   */
  readonly intent?: 'auto' | 'resume' | 'fresh' | 'set-aside' | 'retry' | 'publish';
  /** A scheduler's name for the run, which makes the command safe to repeat. */
  readonly runId?: string;
  readonly source?: Source;
  readonly recordings?: Recordings;
  readonly replays?: Replayed;
  /** Makes it a dry run, which crawls this much and works on a copy of the journal. */
  readonly sample?: Sample;
}

/** What earlier commands have left, in the journal and in the destinations. */
export interface Stored {
  /** The newest first. */
  readonly runs: readonly StoredRun[];
  /** The newest run that has the command's id. */
  readonly sameId?: StoredRun;
  /** The last process was killed after its run's verdict, and before it had ended. */
  readonly wasClosing: boolean;
  /** The spider's fields that the latest run cannot go on with. */
  readonly lostFields: readonly string[];
  /** Tables that have had the spider's rows, and have been dropped or emptied since. */
  readonly dropped: readonly TableAddress[];
  /** The labels of the tables that the latest run replaces, and that a later run has replaced in the meantime. */
  readonly overtaken: readonly string[];
  /** Tables with a merge key that do not exist yet. */
  readonly absent: readonly TableAddress[];
  /** The labels of tables that keep history, and that today's settings would write in another mode. */
  readonly histories: readonly string[];
  /** By their ids, the tables that have foreign keys to others of the spider's. */
  readonly depths: ReadonlyMap<string, number>;
  readonly now: Date;
}

export interface Continued {
  readonly run: StoredRun;
  readonly by: 'resuming' | 'retrying' | 'waiving';
}

/** All that a command has decided. What follows reads this, and never asks which command it serves. */
export interface Plan {
  readonly terms: Terms;
  /** The run to go on with, and how. Without one, a new run starts. */
  readonly continued?: Continued;
  /** The runs before the one that is planned, the newest first. */
  readonly earlier: readonly StoredRun[];
  /** The earlier runs that have to be ended first, the oldest first. */
  readonly superseded: readonly StoredRun[];
  readonly dropped: readonly TableAddress[];
  /** A later run has replaced rows that the last one would replace. */
  readonly isOvertaken: boolean;
  readonly forgetsState: boolean;
  /** The earlier runs' rows that cannot be delivered go to files. */
  readonly setsAside: boolean;
  readonly warning?: string;
  readonly recordings: Recordings | undefined;
  /** The archived run that answers every request. A retry of a replay stays with it. */
  readonly replays: Replayed | undefined;
  /** The run keeps its responses in the archive. */
  readonly archives: boolean;
  readonly sample: Sample | undefined;
  /** False when nothing may be written outside the journal. */
  readonly writes: boolean;
  /** What had cut short the run that filled the cache or the archive. A page that is not there is then skipped, not failed. */
  readonly cacheCutShortBy: string | undefined;
  tableFor(sink: Sink, route: string): TableState;
}

export interface Setup {
  readonly settings: Settings;
  readonly tables: Tables;
  readonly sinks: readonly Sink[];
  readonly naming?: Naming;
  readonly codeDigest?: string;
  readonly ruleOrder?: readonly string[];
}

/** Decides what a command does, or refuses it with a `UsageError`. It reads and changes nothing else. */
export function planRun(command: Command, setup: Setup, stored: Stored): Plan {
  const { intent = 'auto', source = 'live', recordings, sample } = command;
  const { settings, tables, sinks } = setup;
  refuseUnwritable(setup);
  refuseUnremovable(setup);
  const terms = {
    ...termsOf(source, settings, tables, sinks),
    ...setup.naming,
    codeDigest: setup.codeDigest,
    ruleOrder: setup.ruleOrder,
    runId: command.runId,
    replays: command.replays,
  };
  const { continued, warning } = chooseRun(intent, terms, settings, stored);
  if (continued !== undefined) refuseToContinue(continued, intent, terms, stored);
  refuseToBreakHistory(stored);

  const { replays } = continued?.run.state.terms ?? terms;
  const lastLive = stored.runs.find(({ state }) => state.terms.source !== 'cache' && !state.terms.replays);
  const isLeft = ({ state }: StoredRun) =>
    !isOver(state) || Object.values(state.tables).some((table) => isOpen(table) || table.phase === 'held');
  const superseded = continued ? [] : stored.runs.filter(isLeft).reverse();
  // The rows that an earlier run hands over may make the table.
  const absent = superseded.length > 0 ? [] : stored.absent;
  return Object.freeze({
    terms,
    continued,
    earlier: stored.runs.slice(continued ? 1 : 0),
    superseded,
    dropped: stored.dropped,
    isOvertaken: stored.overtaken.length > 0,
    forgetsState: intent === 'fresh' && settings.INCREMENTAL,
    setsAside: intent === 'set-aside',
    warning,
    recordings,
    replays,
    archives: settings.ARCHIVE_ENABLED && source === 'live' && replays === undefined && sample === undefined,
    sample,
    writes: sample === undefined,
    cacheCutShortBy: source === 'cache' ? lastLive?.state.cutShortBy : replays?.cutShortBy,
    tableFor: (sink: Sink, route: string) => planTable(sink, route, setup, { ...stored, absent }),
  });
}

function planTable(sink: Sink, route: string, { settings, tables }: Setup, { absent, depths }: Stored): TableState {
  const target = targetAt(sink, route, tables);
  const { mode, key, mergeKey, onRemoved, historyIgnore } = target;
  const address = { sink: sink.name, route };
  let waitsFor: TableState['waitsFor'] = 'nothing';
  if (mergeKey.length > 0 && !absent.map(tableIdOf).includes(tableIdOf(address))) waitsFor = 'measure';
  if (takesRemovals(target)) waitsFor = 'measure';
  if (mode === 'replace' || (settings.PUBLISH === 'on-success' && sink.name !== REJECTED_SINK)) waitsFor = 'checks';
  // Only then is each row that it refers to sure to be there, whichever page gave it and however that table is written.
  const depth = depths.get(tableIdOf(address));
  if (depth !== undefined) waitsFor = 'checks';
  const phase = waitsFor === 'nothing' ? 'streaming' : 'held';
  const { name } = tableAt(sink, route, tables);
  return { ...address, name, mode, key, mergeKey, onRemoved, historyIgnore, waitsFor, depth, phase, round: 0 };
}
