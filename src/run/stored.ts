import type { Destination } from '../delivery/destination.ts';
import type { Incremental, TableAddress } from '../incremental/incremental.ts';
import type { Journal } from '../journal/journal.ts';
import { SpiderFields } from '../state/spider-fields.ts';
import { outputsOf, type StoredRun } from './history.ts';
import { overtakenTablesOf } from './overtaken.ts';
import type { Command, Setup, Stored } from './plan.ts';
import { runWithId } from './run-ids.ts';
import { isOver, writeModeOf } from './state.ts';
import { depthsOf } from './table-depths.ts';
import { expectedRoutesOf, targetAt } from './targets.ts';

export interface StoredParts {
  readonly journal: Journal;
  readonly incremental: Incremental;
  readonly closingRun: string | undefined;
}

/** Reads what a plan depends on. */
export async function readStored(command: Command, setup: Setup, parts: StoredParts): Promise<Stored> {
  const { settings, sinks, tables } = setup;
  const { journal, incremental, closingRun } = parts;
  const { runs, sameId, wasClosing } = readRuns(command, journal, closingRun);
  const [last] = runs;
  const isRepair = command.intent === 'retry' || command.intent === 'publish' || last === sameId;
  const mayGoOn = last !== undefined && (!isOver(last.state) || wasClosing || isRepair);
  const filled = [...(mayGoOn ? filledBy(last) : []), ...incremental.knownTables];

  // Only under STATE_URL does a journal outlast its disk, and with it the files that its run wrote there.
  const looksForFiles = settings.STATE_URL && mayGoOn && (command.intent ?? 'auto') === 'auto';
  const dropped = looksForFiles ? lostFilesOf(last, setup) : [];
  const absent: TableAddress[] = [];
  const histories: string[] = [];
  const depths = new Map<string, number>();
  for (const sink of sinks) {
    const { name, destination } = sink;
    const ours = filled.filter((table) => table.sink === name && table.place === destination.capabilities.place);
    for (const route of new Set(ours.map((table) => table.route))) {
      if (await hasLostRows(destination, route)) dropped.push({ sink: name, route });
    }
    for (const [id, depth] of await depthsOf(sink, expectedRoutesOf(sink, tables))) depths.set(id, depth);
    for (const route of expectedRoutesOf(sink, tables)) {
      const target = targetAt(sink, route, tables);
      if (target.mergeKey.length > 0 && (await isMissing(destination, route))) absent.push({ sink: name, route });
      // An account that only appends may have no right to read.
      const isHistory =
        target.mode !== 'history' && (await destination.keepsHistory?.(target.route).catch(() => false));
      if (isHistory) histories.push(destination.labelOf(target.route));
    }
  }
  const lostFields = SpiderFields.lostIn(journal.runStore('state').entries());
  const overtaken = mayGoOn ? await overtakenTablesOf(last, setup, journal) : [];
  return { runs, sameId, wasClosing, lostFields, dropped, overtaken, absent, histories, depths, now: new Date() };
}

export function readRuns(
  { runId }: Command,
  journal: Journal,
  closingRun: string | undefined,
): Pick<Stored, 'runs' | 'sameId' | 'wasClosing'> {
  const runs = journal.runs<StoredRun>();
  // The marks that release 0.1.0 has left are empty.
  const wasClosing = closingRun !== undefined && ['', runs[0]?.id].includes(closingRun);
  return { runs, sameId: runWithId(runId, runs, journal), wasClosing };
}

/** The tables in which a run's rows have landed. */
function filledBy(run: StoredRun) {
  return outputsOf(run)
    .filter(({ counts }) => counts.delivered > counts.outdated)
    .filter(({ table }) => writeModeOf(table) !== 'replace' || table.phase === 'published')
    .map(({ table }) => ({ ...table, place: run.state.terms.places[table.sink] }));
}

function lostFilesOf(run: StoredRun, { sinks }: Setup): TableAddress[] {
  const lost = outputsOf(run).filter(({ table, counts }) => {
    const { destination } = sinks.find(({ name }) => name === table.sink) ?? {};
    const mayBeSwapped = table.phase === 'published' || run.state.phase === 'publishing';
    const isStaged = writeModeOf(table) === 'replace' && !mayBeSwapped;
    return counts.delivered > 0 && destination?.hasLostFile?.(JSON.parse(table.route), run, { isStaged });
  });
  return lost.map(({ table: { sink, route } }) => ({ sink, route }));
}

async function isMissing(destination: Destination, route: string): Promise<boolean> {
  return (await destination.hasTable?.(JSON.parse(route))) === false;
}

/** A table that was dropped may be back already, made by another spider or by hand, with none of this spider's rows. */
async function hasLostRows(destination: Destination, route: string): Promise<boolean> {
  if (await isMissing(destination, route)) return true;
  if (destination.capabilities.billsQueries) return false;
  // An account that only appends may have no right to read.
  const contents = await destination.inspect?.(JSON.parse(route)).catch(() => undefined);
  return contents?.rows === 0;
}
