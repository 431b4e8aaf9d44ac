// What each write mode may do to one spider's rows in one place. A rule yields the faults that it finds in a write:
//   base, rows   the rows when the run began, and now
//   previous     the rows before this command
//   items        what the run's pages gave, each with its `page`
//   isWhole      every item must have landed; otherwise any part of them may have
//   memory       what an incremental run knows: 'nothing', 'unsure', or the `items` and `pages` last delivered
import { takesRemovals, withRemovals } from './removal-rules.ts';
import { areSame, has, isWithin, minus, textOf, valuesOf, where } from './rows.ts';

const DROP_WITH_GAPS = 0.05;
const DROP_WITHOUT_GAPS = 0.5;
const TELLING_COUNT = 10;

export function faultsOf(write) {
  const { writeMode, mergeKey } = write.table;
  const rule = takesRemovals(write.table)
    ? withRemovals
    : { append, replace, upsert: mergeKey ? merge : upsert }[writeMode];
  return [...rule(write), ...timesArePageTimes(write)];
}

function* append(write) {
  const { base, rows, items, previous, isWhole } = write;
  if (!isWithin(base, rows) || !isWithin(previous, rows)) yield 'lost: an append removed rows';
  const added = minus(rows, base);
  const allowed = items.filter((item) => isExported(item, write) !== false);
  const required = items.filter((item) => isExported(item, write) === true);
  if (!isWithin(added, items)) yield 'doubled: rows were appended that the run did not find';
  else if (!isWithin(added, allowed)) yield 'doubled: unchanged items were appended again';
  if (isWhole && !isWithin(required, added)) yield 'lost: items were not appended';
}

/** Whether an append takes the item, or undefined where both are right. */
function isExported(item, { base, items, memory, table, isIncremental }) {
  if (!isIncremental) return true;
  const others = base.filter((row) => textOf(row) !== textOf(item));
  if (where(items, 'id', item.id).length > 1 || isOlder(item, others)) return undefined;
  if (memory === 'nothing' || !has(base, item)) return true;
  if (table.key) {
    if (textOf(where(base, 'id', item.id).at(-1)) !== textOf(item)) return true;
    return memory !== 'unsure' && has(memory.items, item) ? false : undefined;
  }
  if (item.page.isCached) return undefined;
  if (!item.page.hasEtag) return true;
  const known = memory.pages?.get(item.page.path);
  return known && known !== JSON.stringify(item.page.data);
}

function* upsert({ base, rows, items, isWhole, isIncremental }) {
  for (const id of valuesOf('id', base, rows, items)) {
    const [before, now, found] = [base, rows, items].map((list) => where(list, 'id', id));
    const usable = found.filter((item) => !isOlder(item, before));
    const isUnchanged = isIncremental && before.length === 1 && found.some((item) => has(before, item));
    const mayStay = !isWhole || usable.length === 0 || isUnchanged;
    if (mayStay && areSame(now, before)) continue;
    if (now.length === 0) yield `lost: the key ${id} has no row`;
    else if (now.length > 1) yield `doubled: the key ${id} has several rows`;
    else if (now.length === 1 && (has(usable, now[0]) || (has(found, now[0]) && has(before, now[0])))) continue;
    else if (!has(before, now[0]) && has(found, now[0])) yield `stale: an older row overwrote that of ${id}`;
    else yield `wrong: the key ${id} does not have its item`;
  }
}

function* merge(write) {
  const { base, previous, rows, items, table, isWhole, isIncremental, isCut, isWaived } = write;
  let shrinkage = 0;
  for (const batch of valuesOf('batch', base, rows, items)) {
    const [before, now, found] = [base, rows, items].map((list) => where(list, 'batch', batch));
    const newer = before.filter((row) => found.every((item) => item.page.servedAt < row.time));
    const hasOlder = found.some((item) => before.some((row) => item.page.servedAt < row.time));
    const isUnwritten = found.length === 0 || (isIncremental && isWithin(found, before));
    if (areSame(now, before) && (!isWhole || isUnwritten || hasOlder)) continue;
    shrinkage += Math.max(0, valuesOf('id', before).size - now.length);

    if (found.length === 0) yield `lost: the group ${batch} changed, though the run had no item of it`;
    else if (newer.some((row) => !has(now, row))) yield `stale: older rows replaced newer ones in ${batch}`;
    if (isCut && !isWaived && now.length < valuesOf('id', before).size)
      yield `lost: a run that was cut short shrank ${batch}`;
    for (const id of valuesOf('id', before, now, found)) {
      const [had, got, given] = [before, now, found].map((list) => where(list, 'id', id));
      const most = table.key ? Math.min(1, given.length) : given.length;
      const isWritten = got.length <= most && isWithin(got, given);
      const isUnchanged = isIncremental && given.some((item) => has(got, item));
      const isKept = isWithin(got, had) && (!isWhole || hasOlder || isUnchanged);
      // A row that an earlier command removed on good evidence is due again only when the retry is whole.
      const wasThere = had.length > 0 && where(where(previous, 'batch', batch), 'id', id).length > 0;
      const isDue = given.length > 0 && (isWhole ? !hasOlder : wasThere && !write.isLimited);
      if (got.length === 0 && isDue) yield `lost: ${id} is missing from ${batch}`;
      else if (!isWritten && !isKept) yield `wrong: the rows of ${id} in ${batch} are not its items`;
    }
  }
  yield* hasEvidence(shrinkage, base.length + (isIncremental ? items.length : 0), write, base.length);
}

function* replace(write) {
  const { base, previous, rows, items, isWhole, isCut, isWaived, isRetried, isDeclared } = write;
  const isStale = items.some((item) => isOlder(item, base) && !has(base, item));
  if (areSame(rows, previous) && (!isWhole || isStale || (items.length === 0 && !isDeclared))) return;
  const mayBePart = !isWhole && (isRetried || write.isLimited);
  if (!(mayBePart ? isWithin(rows, items) : areSame(rows, items))) yield 'wrong: the table is not the items of the run';
  if (isWaived || areSame(rows, base)) return;
  if (items.length === 0 && !isDeclared) yield 'lost: an undeclared table without items was emptied';
  if (isCut) yield 'lost: a run that was cut short replaced the table';
  if (isStale) yield 'stale: older rows replaced newer ones';
  yield* hasEvidence(base.length - rows.length, base.length, write, base.length);
}

function* hasEvidence(removed, total, { hasGaps, isWaived }, rowCount) {
  const share = removed / total;
  if (isWaived) return;
  if (hasGaps && share > DROP_WITH_GAPS) yield 'lost: a run with gaps removed rows';
  else if (share > DROP_WITHOUT_GAPS && removed >= TELLING_COUNT / 2 && rowCount >= TELLING_COUNT) {
    yield 'lost: most of the rows were removed';
  }
}

function* timesArePageTimes({ base, rows, items, beganAt }) {
  for (const row of minus(rows, base)) {
    const sources = items.filter((item) => textOf(item) === textOf(row));
    const isFromEarlier = sources.length > 0 && sources.every(({ page }) => page.isCached && page.servedAt < beganAt);
    if (isFromEarlier && row.time > beganAt) yield `time: ${row.id} does not have the time of its cached page`;
  }
}

export function isOlder(item, rows) {
  return rows.some((row) => row.id === item.id && item.page.servedAt < (row.time ?? row.seenAt));
}
