import assert from 'node:assert/strict';
import { test } from 'node:test';
import { mayFollow } from '../../../src/run/jobs/job-identity.ts';
import { KeyHashes } from '../../../src/run/jobs/key-hashes.ts';
import { ownershipOf } from '../../../src/run/jobs/ownership.ts';

const DAY = 24 * 3600 * 1000;

const jobWith = (args, jobName = undefined) => ({ jobId: JSON.stringify([args, jobName]), jobName, args });
const hashesOf = (letters) => new KeyHashes([...letters].map((letter) => letter.charCodeAt(0)));
const claimOf = (args, day, items) => ({ ...jobWith(args), at: day * DAY, hashes: hashesOf(items) });

/** Each letter is an item. Gives the owner of `x`, which the table has and the run has not found. */
function ownerOfX(args, day, found, claims, traced = '') {
  const stored = claims.reduce((all, { hashes }) => all.union(hashes), hashesOf(['x', ...found]));
  const sighting = { job: jobWith(args), at: day * DAY, found: hashesOf(found), stored, traced: hashesOf(traced) };
  return ownershipOf(sighting, claims).ownerOf('x'.charCodeAt(0));
}

test('a job may follow one whose arguments differ only in dates and times', () => {
  const follows = (args, earlier) => mayFollow(jobWith(args), jobWith(earlier));
  assert.ok(follows({ day: 'tue', shop: 'a' }, { day: 'mon', shop: 'a' }));
  assert.ok(follows({ ds: '2027-01-02T03:00' }, { ds: '20270101' }));
  assert.ok(follows({ start_date: '2' }, {}));
  assert.ok(!follows({ day: '2', shop: 'b' }, { day: '1', shop: 'a' }));
  assert.ok(!follows({ category: '20451399' }, { category: '12' }));
  assert.ok(!follows({ holiday: 'b' }, { holiday: 'a' }));
  assert.ok(!mayFollow(jobWith({}, 'second'), jobWith({}, 'first')));
});

test('a new job gets the items of the day before only if it finds most of them', () => {
  const claims = [claimOf({ day: '1' }, 1, 'abx')];
  assert.equal(ownerOfX({ day: '2' }, 2, 'abc', claims), 'this job');
  assert.equal(ownerOfX({ day: '2' }, 2, 'cde', claims), 'another job');
  assert.equal(ownerOfX({ day: '0' }, 0, 'abc', claims), 'another job');
  assert.equal(ownerOfX({ region: 'ie' }, 2, 'ab', [claimOf({ region: 'uk' }, 1, 'abx')]), 'another job');
});

test('a new job gets the few items of a day that did not finish, if it continues the day before that', () => {
  const [whole, part] = [{ ...claimOf({ day: '1' }, 1, 'abc'), settledAt: DAY }, claimOf({ day: '2' }, 2, 'x')];
  assert.equal(ownerOfX({ day: '3' }, 3, 'abc', [whole, part]), 'this job');
  assert.equal(ownerOfX({ day: '3' }, 3, 'def', [whole, part]), 'another job');
  assert.equal(ownerOfX({ day: '3' }, 3, 'abc', [whole, { ...part, settledAt: 2 * DAY }]), 'another job');
});

test('a whole run gets the items that nights with sitemapSince have added or changed', () => {
  const night = (args) => ({ ...claimOf({ ...args, since: '1' }, 2, 'x'), isNarrowed: true });
  assert.equal(ownerOfX({}, 3, 'abc', [claimOf({}, 1, 'abc'), night({})]), 'this job');
  assert.equal(ownerOfX({}, 3, 'abc', [claimOf({}, 1, 'abcx'), night({})]), 'this job');
  assert.equal(ownerOfX({}, 3, 'abc', [claimOf({}, 1, 'abc'), night({ shop: 'b' })]), 'another job');
});

test('an item of two jobs stays while the other may have it, unless that one has stopped running', () => {
  const [tea, sale] = [{ category: 'tea' }, { category: 'sale' }];
  const owner = (teaDay, saleDay, day) =>
    ownerOfX(tea, day, 'ab', [claimOf(tea, teaDay, 'abx'), claimOf(sale, saleDay, 'cx')]);
  assert.deepEqual([owner(1, 2, 3), owner(2, 1, 3)], ['handed over', 'shared']);
  assert.deepEqual([owner(1, 2, 40), owner(39, 1, 40)], ['handed over', 'this job']);
});

test('a job that has crawled a part of the shop does not keep the whole from removing its items', () => {
  const tea = claimOf({ category: 'tea' }, 1, 'abx');
  assert.equal(ownerOfX({}, 2, 'abcd', [tea], 'x'), 'this job');
  assert.equal(ownerOfX(tea.args, 3, 'ab', [tea, claimOf({}, 2, 'abcdx')]), 'handed over');
});

test('an item that no job has claimed is known only by the journal', () => {
  assert.deepEqual(
    ['', 'x'].map((traced) => ownerOfX({ shard: '0' }, 1, 'ab', [], traced)),
    ['unknown', 'this job'],
  );
});
