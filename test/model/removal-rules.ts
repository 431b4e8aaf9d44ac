// What a table may look like that keeps history, marks removed rows or deletes them. Beside what write-rules.ts lists:
//   endedAt      of a row: when it was closed or marked
//   mayRemove    whether the run can have come to its removals, and `mustRemove` whether it has
//   evidence     for an item's id: 'sure', 'possible' or 'none'
//   isReferredTo for an item's id: whether a foreign key keeps its row from being deleted
//   settledAt    `surely` and `perhaps`: when the last good, whole run began
import { areSame, has, textOf, valuesOf, where } from './rows.ts';

const isCurrent = ({ endedAt }) => endedAt === undefined;

export function takesRemovals({ writeMode, onRemoved }) {
  return writeMode === 'history' || onRemoved !== undefined;
}

export function* withRemovals(write) {
  const { base, previous, rows, items, table } = write;
  for (const id of valuesOf('id', base, previous, rows, items)) {
    const [before, last, now, found] = [base, previous, rows, items].map((list) => where(list, 'id', id));
    if (now.filter(isCurrent).length > 1) yield `doubled: ${id} has several current rows`;
    if (table.writeMode === 'history') yield* isHistory(id, last, now);
    else if (now.length > 1) yield `doubled: the key ${id} has several rows`;
    else if (table.onRemoved === 'mark' && now.length < last.length) yield `lost: the row of ${id} was deleted`;
    else if (table.onRemoved === 'delete' && !now.every(isCurrent)) yield `wrong: the row of ${id} was marked`;
    yield* found.length > 0 ? ofFound(id, { before, last, now, found }, write) : ofMissing(id, last, now, write);
  }
}

function* ofFound(id, { before, last, now, found }, { isWhole, settledAt }) {
  const knownAt = Math.max(...[...before, ...last].flatMap(({ time, endedAt = time }) => [time, endedAt]));
  const usableAfter = (time) => found.filter(({ page }) => !page.isCached || page.servedAt >= Math.max(time, knownAt));
  const [current] = now.filter(isCurrent);
  if (areSame(now, last)) {
    const isDue = isWhole && usableAfter(settledAt.perhaps).length > 0;
    if (isDue && !(current && has(found, current))) yield `lost: ${id} does not have its item`;
  } else if (current === undefined) {
    // A killed command may have been served a page that it never committed.
    if (isWhole) yield `lost: ${id} was removed, though the run has found it`;
  } else if (!has(found, current)) {
    yield `wrong: ${id} does not have its item`;
  } else if (usableAfter(settledAt.surely).length === 0) {
    yield `stale: an older page changed ${id}`;
  }
}

function* ofMissing(id, last, now, { mayRemove, mustRemove, evidence, isReferredTo }) {
  const isThere = now.some(isCurrent);
  if (isThere && mustRemove && evidence(id) === 'sure' && !isReferredTo(id))
    yield `wrong: ${id} is gone, and was not removed`;
  if (areSame(now, last)) return;
  if (isThere || !last.some(isCurrent)) yield `wrong: ${id} changed, though the run had no item of it`;
  else if (!mayRemove) yield `lost: ${id} was removed by a run that was not good and whole`;
  else if (evidence(id) === 'none') yield `lost: ${id} was removed without evidence`;
}

function* isHistory(id, last, now) {
  const versions = now.toSorted((first, second) => first.time - second.time);
  for (const [index, version] of versions.entries()) {
    const { time, endedAt = Infinity, validFrom } = version;
    const next = versions[index + 1];
    if (validFrom !== time) yield `time: a version of ${id} does not begin at the time of its page`;
    if (endedAt <= time || endedAt > (next?.time ?? Infinity)) yield `wrong: versions of ${id} overlap`;
    if (next?.time === endedAt && next.price === version.price) yield `doubled: ${id} has a version without a change`;
  }
  for (const old of last) {
    const same = now.find(({ time, price }) => time === old.time && price === old.price);
    if (!same || (!isCurrent(old) && same.endedAt !== old.endedAt))
      yield `lost: the version ${textOf(old)} was altered`;
  }
}
