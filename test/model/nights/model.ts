// The model of the nights. It keeps the books, and puts every command to the same rules, whatever led up to it.
import { Fault } from '../model.ts';
import { takesRemovals } from '../removal-rules.ts';
import { minus, show, where } from '../rows.ts';
import { Journal } from './journal.ts';
import { Night } from './night.ts';
import { changedIds, rowFaultsOf, timeOfEvidence } from './row-rules.ts';
import { verdictFaultsOf } from './verdict-rules.ts';

const PLACES = { table: 'products', twin: 'twin of products', feed: 'feed of products' };

export class NightsModel {
  /** What the spider and its settings are now. */
  code = { rate: 1, language: 'en', areRulesSwapped: false, isInTwin: false };
  journals = [];
  #runs = [];
  #places = { table: newPlace(), twin: newPlace(), feed: newPlace() };

  constructor(terms) {
    this.terms = terms;
    this.table = terms.tables.products;
  }

  /** The good runs that can be replayed, oldest first. */
  get archived() {
    const isSound = (run) => run.status === 'passed' && !run.replayed && !run.hasMetFault && !run.wasKilled;
    const isRepeatable = (run) => !run.hasChangedStart && !run.code.isKeyedByPrice;
    return this.terms.isArchived ? this.#runs.filter((run) => isSound(run) && isRepeatable(run)) : [];
  }

  get hasCurrentRows() {
    return this.#places[this.code.isInTwin ? 'twin' : 'table'].rows.some(({ endedAt }) => endedAt === undefined);
  }

  get holdsAllRows() {
    const { waitsForChecks, hasFeed, isFeedReplaced } = this.terms;
    const isTableHeld = this.table.writeMode === 'replace' || takesRemovals(this.table);
    return waitsForChecks || (isTableHeld && (!hasFeed || isFeedReplaced));
  }

  /** Each day is a job of its own, if jobs are dated. */
  journalFor(today, isOnOtherDisk = false) {
    const day = this.terms.jobs === 'dated' ? today : 0;
    const known = this.journals.find((journal) => journal.day === day && journal.isOnOtherDisk === isOnOtherDisk);
    if (known === undefined) this.journals.push(new Journal(this.terms.jobs, day, isOnOtherDisk));
    return known ?? this.journals.at(-1);
  }

  /** Gives a function that takes the model's table back to what it is now. */
  rememberTable() {
    const { rows, times, writers } = this.#places.table;
    const place = { rows, times: new Map(times), writers: new Set(writers) };
    return () => this.forgetTable(place);
  }

  forgetTable(remains = newPlace()) {
    this.#places.table = remains;
    for (const run of where(this.#runs, 'place', 'table')) {
      run.hasLostRows = true;
      run.appended.table = [];
    }
  }

  judge(journal, call, seen) {
    const { exit, runId } = seen;
    const mayBeRefused = call.command.name !== 'run' || journal.isOpen;
    if (![0, 3, 130, 'killed'].includes(exit) && !(exit === 2 && mayBeRefused)) {
      throw new Fault(`exit: ${exit} ${seen.reason}`);
    }
    let run = journal.runs.find(({ id }) => id === runId);
    if (run === undefined && journal.isOpen) this.#judgeHandover(journal, seen.rowsAtStart ?? seen.rows);
    if (runId === undefined) return this.#expectSame(seen.rows, Object.keys(PLACES), 'a command without a run');
    if (run === undefined) {
      run = new Night(journal, call, seen);
      this.#runs.push(run);
    }
    run.note(call, seen);
    journal.runs = exit === 'killed' ? [...new Set([run, ...journal.runs])] : [run];

    this.#expectSame(seen.rows, [run.place === 'twin' ? 'table' : 'twin'], `a run of the ${run.place}`);
    const writes = this.#writesOf(run, seen.rows, exit);
    const fault = faultIn(writes);
    if (fault) throw fault;
    const others = this.#runs.filter((other) => other !== run);
    const [wrongVerdict] = verdictFaultsOf({ run, others, exit, table: this.table });
    if (wrongVerdict) throw new Fault(`${wrongVerdict} ${seen.reason}`);
    for (const write of writes) record(write);
    if (exit === 0 || exit === 'killed') run.leastCount = Math.min(run.leastCount ?? Infinity, run.items.length);
    if (exit === 0 && run.isWhole) journal.lastItems = run.items;
  }

  /** Before a new run starts, an unfinished one may deliver what it had committed. */
  #judgeHandover(journal, rows) {
    const candidates = journal.runs.map((run) => this.#writesOf(run, rows, 'killed'));
    const writes = candidates.find((candidate) => faultIn(candidate) === undefined);
    if (writes === undefined) throw faultIn(candidates[0]);
    for (const write of writes) if (changedIds(write).length > 0) record(write);
  }

  #expectSame(rows, names, cause) {
    for (const name of names) {
      const before = this.#places[name].rows;
      const after = where(rows, 'place', PLACES[name]);
      if (changedIds({ before, after }).length === 0) continue;
      throw new Fault(`wrong: ${cause} changed the ${name}\n  base: ${show(before)}\n  rows: ${show(after)}`);
    }
  }

  #writesOf(run, rows, exit) {
    const { hasFeed, isFeedReplaced } = this.terms;
    const tables = {
      [run.place]: this.table,
      feed: { key: this.table.key, writeMode: isFeedReplaced ? 'replace' : 'append' },
    };
    return (hasFeed ? [run.place, 'feed'] : [run.place]).map((name) => {
      const place = this.#places[name];
      const after = where(rows, 'place', PLACES[name]);
      return { name, place, run, exit, table: tables[name], before: place.rows, after };
    });
  }
}

/** `times` has, by id, when the site was seen as the place now shows it. */
function newPlace() {
  return { rows: [], times: new Map(), writers: new Set() };
}

function faultIn(writes) {
  for (const write of writes) {
    const [fault] = rowFaultsOf(write);
    if (fault === undefined) continue;
    const lists = { base: write.before, items: write.run.items, rows: write.after };
    const lines = Object.entries(lists).map(([name, rows]) => `  ${name}: ${show(rows)}`);
    return new Fault([`${fault} (${write.name})`, ...lines].join('\n'));
  }
}

function record(write) {
  const { name, place, run, table, before, after } = write;
  for (const id of changedIds(write)) place.times.set(id, timeOfEvidence(id, write));
  if (table.writeMode === 'append') {
    // Only SQLite and feeds give rows in the order of their arrival.
    const added =
      show(after.slice(0, before.length)) === show(before) ? after.slice(before.length) : minus(after, before);
    for (const owner of [run, run.journal]) owner.appended[name].push(...added);
  }
  // An empty table takes any page again.
  if (name !== 'feed' && after.length === 0) place.times.clear();
  place.writers.add(run);
  place.rows = after;
}
