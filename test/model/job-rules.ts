// What the jobs of one spider may do to each other's rows. A category is crawled by one job, or by a new one each day.
import { Fault } from './model.ts';
import { areSame, has, isWithin, show, valuesOf } from './rows.ts';

const TELLING_COUNT = 10;

export class JobsModel {
  #rows = [];
  #current = [];
  /** By category, the ids that it surely covers, and all that it has ever found. */
  #covered = { shop: new Set(), rival: new Set() };
  #everFound = { shop: new Set(), rival: new Set() };
  /** Under replace, the category whose run has passed last. */
  #writer;
  /** So far each day's job has had mostly the items of the day before. */
  #isUnbroken = true;
  #wasKilled = false;

  constructor(terms) {
    this.terms = terms;
  }

  get surelyHasHistory() {
    return this.terms.tables.products.writeMode === 'history' && this.#rows.length > 0 && !this.#wasKilled;
  }

  judgeOtherMode({ exit, rows }) {
    if (exit === 0 || !areSame(rows, this.#rows)) {
      throw new Fault(`lost: another write mode reached a history\n  base: ${show(this.#rows)}\n  rows: ${show(rows)}`);
    }
  }

  /** Its rows are no category's to remove. From now on, nor are those that a category has lost track of. */
  noteAdHoc({ rows }) {
    this.#rows = rows;
    this.#current = rows.filter(({ endedAt }) => endedAt === undefined);
    if (this.terms.hasPlainJob) this.#isUnbroken = false;
  }

  /** Another job than the category's last may still have whatever that loses. */
  noteThirdClaim() {
    this.#isUnbroken = false;
  }

  /** A retry may write the pages that it fetches itself, unless the table is replaced. */
  judgeLateRepair({ rows, served }, ...days) {
    const isReplaced = this.terms.tables.products.writeMode === 'replace';
    const isContinued = areMostlySame(...days.map((day) => valuesOf('id', itemsIn(day.served))));
    const fetched = valuesOf('id', isReplaced ? [] : itemsIn(served));
    const [before, now] = [this.#rows, rows].map((list) =>
      list
        .filter(({ id }) => !fetched.has(id))
        .map(({ id, time, endedAt }) => `${id} ${time} ${endedAt}`)
        .sort(),
    );
    if ((isReplaced || isContinued) && String(before) !== String(now)) {
      throw new Fault(`stale: an earlier run changed a later one's rows\n  base: ${before}\n  rows: ${now}`);
    }
    this.#rows = rows;
    this.#current = rows.filter(({ endedAt }) => endedAt === undefined);
  }

  /** Whichever job has passed, the table has the items that it was served. */
  judgeThirdJob({ exit, rows, served }) {
    this.noteAdHoc({ rows });
    const lost = itemsIn(served).find((item) => !has(this.#current, item));
    if (exit === 0 && lost) throw new Fault(`lost: ${lost.id} does not have its item\n  rows: ${show(rows)}`);
  }

  judgeLateWrite(later, { rows }) {
    this.noteAdHoc({ rows });
    if (areSame(rows, later.rows)) return;
    throw new Fault(`wrong: a retry changed a later run's rows\n  base: ${show(later.rows)}\n  rows: ${show(rows)}`);
  }

  judgeSetAside({ served }, rows) {
    if (!isWithin(itemsIn(served), rows)) throw new Fault(`lost: only ${show(rows)} were set aside`);
  }

  judge(category, { exit, reason, rows, served }) {
    if (![0, 3, 'killed'].includes(exit)) throw new Fault(`exit: ${exit} ${reason}`);
    const pages = [...served.values()];
    const items = itemsIn(served);
    const found = valuesOf('id', items);
    const current = rows.filter(({ endedAt }) => endedAt === undefined);
    this.#wasKilled ||= exit === 'killed';
    // A resumed run is served only the pages that it lacks.
    const isWhole = !this.#wasKilled && pages.every(({ status }) => status === 200);
    const run = { category, other: category === 'shop' ? 'rival' : 'shop', exit, items, found, current, isWhole };

    for (const id of found) this.#everFound[category].add(id);
    const [fault] = this.terms.tables.products.writeMode === 'replace' ? this.#ofReplace(run) : this.#ofRemovals(run);
    if (fault) throw new Fault(`${fault} ${reason}\n  base: ${show(this.#current)}\n  rows: ${show(current)}`);
    this.#rows = rows;
    this.#current = current;
    if (exit === 0) this.#covered[category] = found;
    if (exit === 'killed') this.#covered[category] = new Set(shared(this.#covered[category], found));
    // A killed run may have swapped its rows in, and has left no verdict.
    if (exit !== 3) this.#writer = exit === 0 ? category : undefined;
  }

  *#ofRemovals({ category, other, exit, items, found, current, isWhole }) {
    const [ours, theirs] = [this.#covered[category], this.#covered[other]];
    const [before, now] = [this.#current, current].map((rows) => valuesOf('id', rows));
    if (now.size < current.length) yield 'doubled: a key has several current rows';
    if (this.terms.hasDay && !this.terms.isNamed) {
      this.#isUnbroken &&= exit === 0 && isWhole && (ours.size === 0 || areMostlySame(ours, found));
    }
    const mustRemove = exit === 0 && isWhole && this.#isUnbroken;
    const isPartOfOurs = shared(theirs, before).every((id) => this.#everFound[category].has(id));

    for (const id of before) {
      const isOnlyOurs = ours.has(id) && !this.#everFound[other].has(id);
      if (now.has(id) && isOnlyOurs && !found.has(id) && mustRemove) yield `wrong: ${id} is gone, and was not removed`;
      if (now.has(id)) continue;
      if (found.has(id) && exit !== 'killed') yield `lost: ${id} was removed, though the run has found it`;
      if (!this.#everFound[category].has(id)) yield `lost: a run of ${category} removed ${id}, which it never had`;
      if (theirs.has(id) && !isPartOfOurs) yield `lost: a run of ${category} removed ${id}, which ${other} covers`;
    }
    const lost = items.find((item) => !has(current, item) && typeof item.code !== 'string');
    if (exit === 0 && lost && !this.#wasKilled) yield `lost: ${lost.id} does not have its item`;
    if (exit === 3 && isWhole && items.length > 0 && this.#everFound[category].size < TELLING_COUNT) {
      yield 'exit: a healthy run failed';
    }
  }

  *#ofReplace({ category, other, exit, items, found, current, isWhole }) {
    if (this.#wasKilled) return;
    const before = valuesOf('id', this.#current);
    const isSame = areMostlySame(before, found);
    if (exit === 3 && !areSame(current, this.#current)) yield 'wrong: held rows went out';
    if (exit === 0 && !areSame(current, items)) yield 'wrong: the table is not the items of the run';
    // Among so few rows, any field may look like a key.
    const canTell = this.terms.tables.products.key !== undefined || found.size > 3;
    if (exit === 0 && this.#writer === other && !isSame && canTell) {
      yield `lost: ${category} replaced the rows of ${other}`;
    }
    const isSmall = Math.max(before.size, this.#everFound[category].size) < TELLING_COUNT;
    if (exit === 3 && isWhole && isSmall && items.length > 0 && (isSame || this.#writer !== other)) {
      yield 'exit: a run did not replace its own rows';
    }
  }
}

function itemsIn(served) {
  return [...served.values()].flatMap(({ data }) => data?.items ?? []);
}

function shared(first, second) {
  return [...first].filter((id) => second.has(id));
}

function areMostlySame(first, second) {
  return shared(first, second).length * 2 > Math.min(first.size, second.size);
}
