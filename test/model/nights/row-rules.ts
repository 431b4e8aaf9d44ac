// What any command may do to a table or a feed. A rule yields the faults that it finds in a write:
//   run, exit        the run that the command worked on, and how the command ended
//   table            how the place is written. A feed counts as a table that is appended to or replaced
//   before, after    its rows before the command, and now
//   place            what the model knew of it before the command
import { takesRemovals } from '../removal-rules.ts';
import { has, isWithin, minus, textOf, valuesOf, where } from '../rows.ts';

const RULES = [nothingIsInvented, nothingIsDoubled, heldRowsStay, nothingGoesUnseen, timeGoesForward, goodRunsLand];

export function rowFaultsOf(write) {
  // The rules know an item by its id.
  if (write.run.code.isKeyedByPrice) return [];
  return RULES.flatMap((rule) => [...rule(write)]);
}

const currentIn = (rows, id) => where(rows, 'id', id).filter(({ endedAt }) => endedAt === undefined);

/** The ids whose rows were added, removed or written again. */
export function changedIds({ before, after }) {
  const stateOf = (rows, id) =>
    String(
      where(rows, 'id', id)
        .map((row) => `${textOf(row)} ${row.time}`)
        .sort(),
    );
  return [...valuesOf('id', before, after)].filter((id) => stateOf(before, id) !== stateOf(after, id));
}

/** When the run saw the site as the place now shows it for this id. Of two runs that replace all, the later start counts. */
export function timeOfEvidence(id, { run, table, before, after }) {
  if (table.writeMode === 'replace') return run.time;
  // So does the newest page of a group, if two runs were under way at once.
  const goesByGroup = table.mergeKey && run.wasOverlapped && !(table.key && currentIn(after, id).length > 0);
  const { batch } = [...after, ...before].find((row) => row.id === id);
  const isSource = (item) => (goesByGroup ? item.batch === batch : has(currentIn(after, id), item));
  const sources = run.allowedItems.filter(isSource);
  return Math.max(table.mergeKey ? run.indexTime : run.time, ...sources.map(({ time }) => time));
}

/** A row is what today's code makes of the run's pages, whether or not they were unchanged. */
function* nothingIsInvented({ run, before, after }) {
  const open = (rows) => rows.map((row) => ({ ...row, endedAt: undefined }));
  for (const row of minus(open(after), open(before))) {
    if (!has(run.allowedItems, row)) yield `wrong: ${textOf(row)} is not an item of the run`;
  }
}

function* nothingIsDoubled(write) {
  const { name, run, exit, table, before, after } = write;
  // A start() that has changed may double its items, but the run must then fail, unless it exports only changes.
  const isOwnedUp = run.hasChangedStart && (exit !== 0 || run.isWaived || run.terms.isIncremental);
  const isAppended = table.writeMode === 'append';
  const isUnique = table.key !== undefined && (table.writeMode === 'upsert' || table.writeMode === 'history');
  const rows = isAppended ? [...run.appended[name], ...minus(after, before)] : after;
  for (const id of isAppended ? valuesOf('id', rows) : changedIds(write)) {
    const most = isUnique ? 1 : where(run.items, 'id', id).length;
    if (currentIn(rows, id).length > most && !(id === 'start' && isOwnedUp)) yield `doubled: ${id} has too many rows`;
  }
}

function* heldRowsStay(write) {
  const { run, exit, table } = write;
  const waits = run.terms.waitsForChecks || table.writeMode === 'replace';
  const isHeld = waits && (exit === 3 || exit === 130) && !run.wasKilled;
  if (isHeld && changedIds(write).length > 0) yield 'wrong: held rows went out';
}

/** An item leaves only if the run has looked where it was. */
function* nothingGoesUnseen(write) {
  const { name, run, exit, table, before, after } = write;
  if (table.writeMode === 'append' && !isWithin(before, after)) yield 'lost: an append removed rows';
  for (const id of changedIds(write)) {
    if (currentIn(before, id).length === 0 || currentIn(after, id).length > 0) continue;
    const isLeftOut = run.unreadIds.includes(id) && !run.isWaived;
    if (isLeftOut && name !== 'feed') yield `lost: ${id} was removed by a run that has left its page out`;
    if (table.writeMode === 'replace' || table.mergeKey) continue;

    if (!takesRemovals(table) || run.leavesPagesOut) yield `lost: ${id} was removed by a run that removes nothing`;
    if (exit !== 0 && exit !== 'killed') yield `lost: ${id} was removed by a run that was not good`;
    if (exit === 0 && run.ids.has(id) && !run.wasKilled) yield `lost: ${id} was removed, though the run has found it`;
    if (!run.hasIndex || run.gaps.some(({ ids }) => ids.includes(id))) yield `lost: ${id} is behind a gap`;
  }
}

/** What one run has seen never takes the place of what another has seen later. */
function* timeGoesForward(write) {
  const { name, run, table, place, before } = write;
  // A file has no times, so neither a replay nor a run that was under way can tell that it is newer.
  if (table.writeMode === 'append' || (name === 'feed' && (run.replayed || run.wasOverlapped))) return;
  const hasRows = before.some(({ endedAt }) => endedAt === undefined);
  const settlers = takesRemovals(table) && hasRows ? [...place.writers].filter((other) => settles(other, run)) : [];
  // An item of start() has no page, and gets its time only when it is committed.
  for (const id of changedIds(write).filter((changed) => changed !== 'start')) {
    const time = timeOfEvidence(id, write);
    // A deleted row has left no time behind.
    const isKnown = where(before, 'id', id).length > 0 || table.onRemoved !== 'delete';
    if (isKnown && time < place.times.get(id)) yield `stale: older pages changed ${id}`;
    if (settlers.some((other) => time < other.time)) yield `stale: ${id} changed, though a later run has judged it`;
  }
}

/** Whether a run has had the last word on the items of an earlier one. */
function settles(later, run) {
  const isSameJob = later.journal.day === run.journal.day;
  const follows = isSameJob || (later.journal.day > run.journal.day && haveMostlySame(later, run));
  return later !== run && follows && later.status === 'passed' && later.isWhole && !later.replayed;
}

function haveMostlySame(one, other) {
  return [...one.ids].filter((id) => other.ids.has(id)).length * 2 > Math.min(one.ids.size, other.ids.size);
}

/** After a good run, the place has the run's items and has lost those that are gone, unless another run knows better. */
function* goodRunsLand(write) {
  const { run, exit, table, place, after } = write;
  // A killed retry may have been served pages that it never stored.
  if (exit !== 0 || run.hasLostRows || (run.wasKilled && run.isRetried)) return;
  if (table.writeMode === 'append') return yield* appendsLand(write);
  if (run.code.ignoresPrice) return;

  // Only the disk whose replay has found the table empty knows that the job's later runs no longer count.
  const isOnOtherDisk = ({ journal }) => journal !== run.journal && journal.day === run.journal.day;
  const [first] = place.writers;
  if (run.replayed && takesRemovals(table) && first?.replayed && isOnOtherDisk(first)) return;

  const later = [...place.writers].filter((other) => ![run, run.replayed].includes(other) && other.activeAt > run.time);
  for (const id of run.ids) {
    if (later.some((other) => !other.leavesPagesOut || other.ids.has(id))) continue;
    if (!currentIn(after, id).some((row) => has(run.allowedItems, row))) yield `lost: ${id} does not have its item`;
    if (table.writeMode === 'history' && currentIn(after, id).length > 1)
      yield `doubled: ${id} has two current versions`;
  }
  // The date does not select the items, so a dated job continues the others unless the catalogue has changed too much.
  const hasSeenFew = (other) => !other.hasEverPassed || other.leavesPagesOut;
  const isContinued = (other) =>
    other.journal.day === run.journal.day || hasSeenFew(other) || haveMostlySame(other, run);
  const hasWholeNight = [...place.writers].some((other) => other !== run && other.isWhole && other.status === 'passed');
  // Nothing says whose a row is that a backup has brought back.
  const isKnown = (other) => isContinued(other) && !other.hasLostRows;
  const continuesAll = run.terms.jobs !== 'dated' || (hasWholeNight && [...place.writers].every(isKnown));
  const ownsAll = takesRemovals(table) && continuesAll && run.terms.extra !== 'spellings';
  const removes = later.length === 0 && !run.replayed && run.isWhole && (ownsAll || table.writeMode === 'replace');
  for (const id of removes && run.items.length > 0 ? valuesOf('id', after) : []) {
    if (!run.ids.has(id) && currentIn(after, id).length > 0) yield `wrong: ${id} is gone, and was not removed`;
  }
}

function* appendsLand({ name, run, table, before, after }) {
  const added = after.slice(before.length);
  const items = run.items.filter(({ id }) => id !== 'start' || !run.hasChangedStart);
  if (!run.terms.isIncremental) {
    if (!isWithin(items, [...run.appended[name], ...minus(after, before)])) yield 'lost: items were not appended';
    return;
  }
  if (run.replayed) return;
  const own = [...run.journal.appended[name], ...added];
  for (const item of items) {
    const last = where(own, 'id', item.id).at(-1);
    // When the page whose value came last has lost the item, the other page's value follows one run later.
    const isLate = run.terms.extra === 'teasers' && last !== undefined && has(run.journal.lastItems, last);
    const isThere = table.key ? last !== undefined && (has(items, last) || isLate) : has(own, item);
    if (!isThere) yield `lost: the change of ${item.id} was not appended`;
  }
}
