import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SAMPLE_TAKEN } from '../../src/crawl/limits.ts';
import { countsIn } from '../../src/pipeline/item-counts.ts';
import { failedChecksOf } from '../../src/run/checks/checks.ts';
import { lastingRunsIn } from '../../src/run/history.ts';
import { runOf, setupOf, TABLE_ID } from './fixtures.ts';

const good = (items, phase = 'passed') => ({ items, phase });

/** Each has the run, what it is compared with, and the names of the checks that fail. */
const CASES = {
  'no item': [{ items: 0 }, {}, ['minItems']],
  'half the usual items': [{ items: 50 }, { earlier: [good(100)] }, []],
  'under half': [{ items: 49 }, { earlier: [good(100)] }, ['maxCountDrop']],
  '5% fewer, with a gap': [{ items: 95, gaps: 1 }, { earlier: [good(100)] }, []],
  '6% fewer, with a gap': [{ items: 94, gaps: 1 }, { earlier: [good(100)] }, ['maxCountDropWithGaps']],
  'a small table that shrinks': [{ items: 1 }, { earlier: [good(9)] }, []],
  'one unusually large run before': [{ items: 100 }, { earlier: [good(900), good(100)] }, []],
  'a failed run before': [{ items: 10 }, { earlier: [good(10, 'failed'), good(100)] }, ['maxCountDrop']],
  'an accepted run before': [{ items: 10 }, { earlier: [good(10, 'accepted'), good(100), good(100)] }, []],
  'too many failed requests': [{ items: 10, gaps: 6 }, {}, ['maxFailedRatio']],
  'a limit, deleting nothing': [{ items: 1, cutShortBy: 'a limit' }, { earlier: [good(100)] }, []],
  'a limit, deleting rows': [{ items: 99, cutShortBy: 'a limit' }, { rows: 100 }, ['cutShort']],
  'the sample of a dry run': [{ items: 1, cutShortBy: SAMPLE_TAKEN }, { rows: 100 }, []],
  'most rows deleted, with no history': [{ items: 1 }, { rows: 50 }, ['maxCountDrop']],
  'a few deleted, with a gap and no history': [{ items: 45, gaps: 1 }, { rows: 50 }, ['maxCountDropWithGaps']],
  'most deleted, with the check off': [{ items: 1, gaps: 1 }, { rows: 50, checks: { maxCountDrop: null } }, []],
};

for (const [name, [now, { earlier = [], rows, checks = {} }, expected]] of Object.entries(CASES)) {
  test(`${name}: ${expected.join() || 'passes'}`, () => {
    const setup = setupOf({ CHECKS: checks, WRITE_MODE: rows ? 'replace' : 'append' });
    const failed = failedChecksOf({
      run: runOf(setup, now),
      earlier: earlier.map((one) => runOf(setup, one)),
      tables: setup.tables,
      checks: setup.settings.CHECKS,
      measures: new Map(rows ? [[TABLE_ID, { deletes: { rows, lost: rows - now.items } }]] : []),
    });
    assert.deepEqual(
      failed.map((check) => check.name),
      expected,
    );
    if (rows) for (const { protects } of failed) assert.equal(protects, TABLE_ID);
  });
}

test('tables that are each too small to tell are judged by their total', () => {
  function failuresWith(now, checks = undefined) {
    const setup = setupOf({}, { tables: { tea: {}, mugs: {}, pots: { checks } } });
    function runWith(counts, phase) {
      const run = runOf(setup, { items: 1, phase });
      for (const [name, items] of Object.entries(counts)) countsIn(run.tables, name).coverage.items = items;
      return run;
    }
    const earlier = [runWith({ tea: 6, mugs: 6, pots: 9 }, 'passed')];
    const input = { earlier, tables: setup.tables, checks: setup.settings.CHECKS, measures: new Map() };
    return failedChecksOf({ ...input, run: runWith(now, 'crawling') }).map(({ name }) => name);
  }
  assert.deepEqual(failuresWith({ tea: 1, mugs: 6, pots: 9 }), []);
  assert.deepEqual(failuresWith({ tea: 1, mugs: 6, pots: 1 }), ['maxCountDrop']);
  assert.deepEqual(failuresWith({ tea: 1, mugs: 6, pots: 1 }, { maxCountDrop: null }), []);
});

test('the last whole run outlasts any number of narrowed ones', () => {
  const setup = setupOf();
  const whole = runOf(setup, good(100));
  const nights = Array.from({ length: 5 }, () => runOf(setup, { ...good(1), isNarrowed: true }));
  assert.ok(lastingRunsIn([...nights, whole]).includes(whole));
});

test('stored pages do not replace the rows of a live run, though another run has read the cache since', () => {
  const setup = setupOf({ WRITE_MODE: 'replace' });
  function runAt(second, HTTPCACHE_ENABLED) {
    const run = runOf(setupOf({ HTTPCACHE_ENABLED }), good(10));
    return { ...run, startedAt: new Date(second * 1000), activeAt: new Date(second * 1000 + 900) };
  }
  const failedWith = (newestMs, newestCachedAt = 1200) =>
    failedChecksOf({
      run: { ...runOf(setup, { items: 10 }), oldestCachedAt: 1100, newestCachedAt },
      earlier: [runAt(3, true), runAt(2, false), runAt(1, true)],
      tables: setup.tables,
      checks: setup.settings.CHECKS,
      measures: new Map([[TABLE_ID, { deletes: { rows: 10, lost: 0 }, newestAt: new Date(newestMs) }]]),
    }).map(({ name }) => name);
  assert.deepEqual(failedWith(1500), []);
  assert.deepEqual(failedWith(2500), ['olderRows']);
  assert.deepEqual(failedWith(2500, 3500), ['olderRows']);
});

test('a misspelt name in HISTORY_IGNORE keeps the rows out of the history, and an absent field does not', () => {
  function failuresWith(HISTORY_IGNORE) {
    const setup = setupOf({ WRITE_MODE: 'history', ITEM_KEY: 'id', HISTORY_IGNORE });
    const run = runOf(setup, { items: 5 });
    const { fields } = run.tables.get('').coverage;
    for (const name of ['id', 'views', 'offers', 'seller', 'seller.last_seen']) fields.set(name, { filled: 5 });
    const input = { run, earlier: [], tables: setup.tables, checks: setup.settings.CHECKS, measures: new Map() };
    return failedChecksOf(input).map(({ name, doubtsValues }) => [name, doubtsValues]);
  }
  for (const name of ['veiws', 'seller.lastseen']) assert.deepEqual(failuresWith([name]), [['HISTORY_IGNORE', true]]);
  assert.deepEqual(failuresWith(['views', 'view', 'seller.last_seen', 'offers.n', 'session', 'sid']), []);
});
