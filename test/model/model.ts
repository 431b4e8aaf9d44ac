// The model: what each command may do, judged from outside. It imports nothing of the engine.
import { ModelRun } from './model-run.ts';
import { takesRemovals } from './removal-rules.ts';
import { areSame, show, valuesOf, where } from './rows.ts';
import { Ways } from './ways.ts';
import { faultsOf, isOlder } from './write-rules.ts';

export class Fault extends Error {}

/** One spider's part of the model. */
export class SpiderModel {
  /** The runs that a command may go on with, newest first. A killed run may never have been stored, so there can be several. */
  runs = [];
  /** By place, what incremental runs know. A place that is left out knows nothing. */
  #memories = new Map();
  #mostItems = {};
  #hasSeenEmptyPages = false;
  #rows = [];
  #ways = new Ways();
  /** By place, when the last good, whole run began that the engine surely knows. */
  #surelySettledAt = new Map();
  #perhapsSettledAt = 0;

  constructor(name, terms) {
    Object.assign(this, { name, terms });
  }

  get openRuns() {
    return this.runs.filter(({ status }) => status === 'open');
  }

  forgetTable(place) {
    const isElsewhere = (row) => row.place !== place;
    this.#rows = this.#rows.filter(isElsewhere);
    this.#memories.delete(place);
    this.#surelySettledAt.delete(place);
    this.#ways.doubt();
    for (const run of this.runs) {
      run.base = run.base.filter(isElsewhere);
      run.dropped.add(place);
      run.memories.set(place, 'unsure');
    }
  }

  forgetState() {
    this.runs = [];
    this.#memories.clear();
    this.#surelySettledAt.clear();
    this.#ways.doubt();
  }

  expectUntouched(rows, cause) {
    this.#expectSame(this.#own(rows), cause);
  }

  /** Judges a command by what was seen of it, and takes the result as the new state. */
  judge(call, seen) {
    const { exit, runId } = seen;
    if (![0, 2, 3, 130, 'killed'].includes(exit)) throw new Fault(`exit: ${exit} ${seen.reason}`);
    this.#judgeRefusal(call, seen);
    let run = this.runs.find(({ id }) => id === runId);
    if (run === undefined) this.#judgeHandover(this.#own(seen.rowsAtStart ?? seen.rows), exit);
    if (runId === undefined) return;

    if (run === undefined) run = this.#begin(call, seen);
    else if (writeTermsOf(run.terms) !== writeTermsOf(call.terms)) throw new Fault('exit: resumed under other terms');
    else if (isOver(run) && ['run', 'replay'].includes(call.command.name)) throw new Fault('exit: resumed a past run');
    run.note(call, seen);
    // A kill may have come before the command had stored anything.
    run.mayBeOver = exit === 'killed' && (run.mayBeOver || run.status !== 'open');
    run.status = { 0: 'passed', 3: 'failed' }[exit] ?? 'open';
    run.wasKilled ||= exit === 'killed';
    this.runs = exit === 'killed' ? [...new Set([run, ...this.runs])] : [run];
    if (exit === 2) return this.expectUntouched(seen.rows, 'a refused command');

    if (exit === 0 && run.hasUnvisitedPages && !run.isLimited && !run.isReplay && !run.isWaived) {
      throw new Fault('lost: the run passed without visiting every page');
    }
    if (exit === 3 && run.isHealthy(this.#mostItems)) throw new Fault(`exit: a healthy run failed ${seen.reason}`);
    this.#judgeRows(run, this.#own(seen.rows), call.command);
    this.#noteEvidence(run, exit);
    if (exit === 0 || exit === 'killed') run.forgetRemoved();
    this.#hasSeenEmptyPages ||= run.hasEmptyPages && run.status === 'passed';
    this.#hasSeenEmptyPages ||= run.hasEmptyPages && exit === 'killed';
    for (const kind of valuesOf('kind', run.items)) {
      this.#mostItems[kind] = Math.max(this.#mostItems[kind] ?? 0, where(run.items, 'kind', kind).length);
    }
  }

  #noteEvidence(run, exit) {
    this.#ways.note(run, (exit === 0 || exit === 3) && !run.isLimited && !run.wasKilled);
    if (exit === 0 || exit === 'killed') this.#perhapsSettledAt = Math.max(this.#perhapsSettledAt, run.startedBy);
    for (const { place, kind } of run.places) {
      // A run says nothing of a table that only items name, if it has no item for it.
      const isConcerned = run.terms.isDeclared || where(run.items, 'kind', kind).length > 0;
      const hasRows = (rows) => where(rows, 'place', place).some(({ endedAt }) => endedAt === undefined);
      // A table without current rows takes any page again.
      if (!hasRows(this.#rows)) this.#surelySettledAt.delete(place);
      else if (exit === 0 && run.isLiveAndWhole && isConcerned) this.#surelySettledAt.set(place, run.beganAt);
    }
  }

  #judgeRefusal({ command: { name, start, followsFailure }, terms }, { exit, reason, cached, hasStore }) {
    const tables = Object.values(terms.tables);
    const replacesAll = terms.isIncremental && tables.every(({ writeMode }) => writeMode === 'replace');
    const differs = (run) => JSON.stringify(run.terms) !== JSON.stringify(terms);
    const [last] = this.runs;
    const isUnsure = this.runs.length > 1 || last?.mayBeOver || last?.wasKilled || last?.dropped.size > 0;
    const isFirstKilled = last?.status === 'open' && last.wasKilled;
    const lacksRun = {
      run: start === 'resume' && this.openRuns.length === 0,
      retry: last === undefined,
      publish: !this.runs.some((run) => run.status === 'failed' || (run.status === 'open' && run.wasKilled)),
    }[name];

    const holdsRows =
      followsFailure && last?.items.length > 0 && tables.every(({ writeMode }) => writeMode === 'replace');
    const mustRefuse = holdsRows || (replacesAll && tables.every(({ key }) => key)) || (lacksRun && !last?.isWaived);
    const mayRefuse =
      mustRefuse ||
      lacksRun ||
      followsFailure ||
      (replacesAll && tables.some(({ key }) => key)) ||
      (name === 'replay' && cached.size === 0) ||
      (start !== 'fresh' && this.openRuns.some(differs)) ||
      (start === 'auto' && hasStore && this.openRuns.some((run) => run.wouldAppendAgain)) ||
      (start === 'resume' && (isUnsure || last.isReplay)) ||
      (['retry', 'publish'].includes(name) && (isFirstKilled || this.runs.length > 1 || last.dropped.size > 0));
    if (exit === 2 && !mayRefuse) throw new Fault(`exit: a sound command was refused: ${reason}`);
    if (exit !== 2 && exit !== 'killed' && mustRefuse) throw new Fault('exit: the command was not refused');
  }

  /** Before a new run starts, an unfinished one may deliver what it had committed. */
  #judgeHandover(rows, exit) {
    if (this.openRuns.length === 0 || exit === 2) return this.#expectSame(rows, 'a command without a run');
    if (this.#changedPlaces(rows).length === 0) return;
    const faults = this.openRuns.map((run) => this.#faultIn(run, rows, {}));
    if (faults.every(Boolean)) throw faults[0];
    this.#rows = rows;
  }

  #begin(call, seen) {
    const run = new ModelRun(call, { ...seen, rowsAtStart: this.#rows }, new Map());
    if (['retry', 'publish'].includes(call.command.name)) throw new Fault('exit: a repair started a new run');
    const [last] = this.runs;
    const isResumable = last?.status === 'open' && !last.wasKilled && last.dropped.size === 0;
    if (isResumable && call.command.start !== 'fresh' && last.isReplay === run.isReplay) {
      throw new Fault('exit: an interrupted run was not resumed');
    }
    if (JSON.stringify(call.terms.tables) !== JSON.stringify(last?.terms.tables)) this.#ways.doubt();
    if (call.command.start === 'fresh') {
      if (call.terms.isIncremental) this.#ways.doubt();
      const forgotten = seen.exit === 'killed' || !call.terms.isIncremental;
      for (const place of this.#memories.keys()) this.#memories.set(place, 'unsure');
      if (!forgotten) for (const { place } of run.places) this.#memories.delete(place);
    }
    for (const known of this.#memories.keys()) {
      if (!run.places.some(({ place }) => place === known)) this.#memories.set(known, 'unsure');
    }
    for (const { place, table } of run.places) run.memories.set(place, recall(this.#memories.get(place), table));
    return run;
  }

  #judgeRows(run, rows, command) {
    const fault = this.#faultIn(run, rows, command);
    if (fault) throw fault;
    for (const write of this.#writesOf(run, rows, command)) this.#memories.set(write.place, memoryAfter(write));
    this.#rows = rows;
  }

  #faultIn(run, rows, command) {
    const stray = this.#changedPlaces(rows).find((changed) => !run.places.some(({ place }) => place === changed));
    if (stray) return new Fault(`wrong: the run wrote to ${stray}`);
    for (const write of this.#writesOf(run, rows, command)) {
      const [fault] =
        write.isHeld && !areSame(write.rows, write.previous) ? ['wrong: held rows went out'] : faultsOf(write);
      if (fault === undefined) continue;
      const lists = ['base', 'items', 'rows'].map((name) => `  ${name}: ${show(write[name])}`);
      return new Fault([`${fault} (${write.place})`, ...lists].join('\n'));
    }
  }

  #writesOf(run, rows, command) {
    const { terms, status, isLimited, isCut, isWaived, isRetried, beganAt } = run;
    const hasGaps = run.hasFailures || (run.hasCaptchas && !this.#hasSeenEmptyPages);
    const referred = valuesOf('product', where(rows, 'place', terms.referringTable));
    return run.places.map(({ place, kind, table }) => {
      const waits = terms.waitsForChecks || table.writeMode === 'replace' || place === terms.referringTable;
      const mayWait = waits || run.hasMixedPublishing || table.mergeKey !== undefined || takesRemovals(table);
      const isRepair = command.name === 'retry' || command.name === 'publish';
      const hasLostRows = run.dropped.has(place) && (isRepair || isWaived || isRetried);
      const isWritten = where(run.items, 'kind', kind).length > 0;
      const hasLanded = status === 'passed' || (status === 'failed' && !mayWait);
      const mayHaveBeenReleased = run.hasMixedPublishing || (run.wasKilled && (isRetried || isWaived));
      return {
        ...{ place, table, hasGaps, isLimited, isCut, isWaived, isRetried, beganAt },
        isIncremental: terms.isIncremental,
        isDeclared: terms.isDeclared,
        mayRemove: (status === 'passed' || run.wasKilled) && !isCut,
        mustRemove: status === 'passed' && run.isLiveAndWhole && (terms.isDeclared || isWritten),
        evidence: (id) => this.#ways.evidence(kind, id, run, { captchasAreGaps: !this.#hasSeenEmptyPages }),
        isReferredTo: (id) => table.onRemoved === 'delete' && referred.has(id),
        settledAt: { surely: this.#surelySettledAt.get(place) ?? 0, perhaps: this.#perhapsSettledAt },
        isWhole: hasLanded && !isLimited && !hasLostRows && !(isWaived && run.wasRetryKilled),
        isHeld: status === 'failed' && waits && !mayHaveBeenReleased,
        memory: table.followsDeletingWrite ? 'unsure' : run.memories.get(place),
        base: where(run.base, 'place', place),
        previous: where(this.#rows, 'place', place),
        rows: where(rows, 'place', place),
        items: where(run.items, 'kind', kind),
      };
    });
  }

  #own(rows) {
    return where(rows, 'spider', this.name);
  }

  #changedPlaces(rows) {
    const places = [...valuesOf('place', rows, this.#rows)];
    return places.filter((place) => !areSame(where(rows, 'place', place), where(this.#rows, 'place', place)));
  }

  #expectSame(rows, cause) {
    const [place] = this.#changedPlaces(rows);
    if (place === undefined) return;
    const [before, now] = [this.#rows, rows].map((list) => show(where(list, 'place', place)));
    throw new Fault(`lost: ${cause} changed the rows of ${this.name} (${place})\n  base: ${before}\n  rows: ${now}`);
  }
}

function isOver({ status }) {
  return status !== 'open';
}

function writeTermsOf({ tables, isIncremental, hasFeed }) {
  return JSON.stringify([tables, isIncremental, hasFeed]);
}

function recall(memory, table) {
  if (memory === undefined || typeof memory === 'string') return memory ?? 'nothing';
  if (String(memory.table.key) !== String(table.key)) return 'nothing';
  return JSON.stringify(memory.table) === JSON.stringify(table) ? memory : 'unsure';
}

/** An item that a run did not meet may have been forgotten as removed, so only the run's own items are known. */
function memoryAfter({ isWhole, isIncremental, table, items, base }) {
  if (!isWhole || items.length === 0) return 'unsure';
  if (!isIncremental) return 'nothing';
  const isKnown = (item) => where(items, 'id', item.id).length === 1 && !isOlder(item, base);
  // An older page from the archive does not take the place of the newer one that the table holds.
  const outdated = new Set(items.filter((item) => isOlder(item, base)).map(({ page }) => page.path));
  const pages = items.map(({ page }) => page).filter(({ hasEtag, path }) => hasEtag && !outdated.has(path));
  return {
    table,
    items: items.filter(isKnown),
    pages: new Map(pages.map(({ path, data }) => [path, JSON.stringify(data)])),
  };
}
