import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { faultyDisk } from '../../support/faulty-disk.ts';
import { FEED_FILES, readFeed, writeFeed } from '../../support/feeds.ts';
import { scratchFolder } from '../../support/project.ts';
import { atEveryStep, BATCHES, deliver, ids, OLD, rows } from './faulty-delivery.ts';

for (const name of FEED_FILES) {
  for (const overwrite of [false, true]) {
    test(`${overwrite ? 'replacing' : 'appending to'} ${name} survives a kill or a full disk at every step`, async (t) => {
      const disk = await faultyDisk(t);
      const expected = ids([overwrite ? [] : OLD, ...BATCHES].flat());
      for (const kind of ['kill', 'full']) {
        await atEveryStep(async (step) => {
          const path = join(scratchFolder(t), name);
          await writeFeed(path, [OLD]);
          async function afterFault() {
            if (kind === 'kill' && !overwrite) return;
            const found = ids(await readFeed(path));
            if (overwrite) assert.deepEqual(found, found.length === OLD.length ? ids(OLD) : expected);
            else assert.deepEqual(found, expected.slice(0, Math.max(found.length, OLD.length)));
          }
          const struck = await deliver(disk, path, { batches: BATCHES, overwrite, faults: [[step, kind]], afterFault });
          assert.deepEqual(ids(await readFeed(path)), expected, `${kind} at step ${step}`);
          assert.deepEqual(readdirSync(dirname(path)), [name]);
          return struck;
        });
      }
    });
  }
}

test('any series of faults, with another job writing the same rows in between, leaves each row once a job', async (t) => {
  const disk = await faultyDisk(t);
  const faults = fc.array(fc.tuple(fc.nat(24), fc.constantFrom('kill', 'full')), { minLength: 1, maxLength: 6 });
  const property = fc.asyncProperty(fc.constantFrom(...FEED_FILES), faults, fc.nat(5), async (name, faults, visit) => {
    const path = join(scratchFolder(t), name);
    const expected = ids(BATCHES.flat());
    async function afterFault(index) {
      if (index !== visit) return;
      await writeFeed(path, [BATCHES[0], rows('other', 1, { another: 'y' })]);
      expected.push(...ids(BATCHES[0]), 'other0');
    }
    await deliver(disk, path, { batches: BATCHES, faults, afterFault });
    assert.deepEqual(ids(await readFeed(path)).sort(), expected.sort());
  });
  await fc.assert(property, { seed: 4, numRuns: 80 });
});
