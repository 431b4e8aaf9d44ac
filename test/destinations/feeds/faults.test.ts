import assert from 'node:assert/strict';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { faultyDisk } from '../../support/faulty-disk.ts';
import { feedRun, readFeed, writeFeed } from '../../support/feeds.ts';
import { scratchFolder } from '../../support/project.ts';
import { atEveryStep, deliver, ids, OLD, rows } from './faulty-delivery.ts';

for (const [name, line] of [
  ['items.jsonl', '{"id":"a-typed"}\n'],
  ['items.csv', 'a-typed,by hand\n'],
]) {
  test(`a line that a person adds to ${name} between a kill and the resume is kept`, async (t) => {
    const disk = await faultyDisk(t);
    const batches = [rows('a', 4)];
    await atEveryStep(async (step) => {
      const path = join(scratchFolder(t), name);
      await writeFeed(path, [OLD]);
      const afterFault = () => appendFileSync(path, line);
      const struck = await deliver(disk, path, { batches, faults: [[step]], afterFault });
      const expected = [...ids(OLD), ...ids(batches[0]), ...(struck ? ['a-typed'] : [])];
      assert.deepEqual(ids(await readFeed(path)).sort(), expected.sort(), `step ${step}`);
      return struck;
    });
  });
}

test('jobs that append to one file at once lose nothing', async (t) => {
  for (const name of ['items.json', 'items.csv']) {
    const path = join(scratchFolder(t), name);
    const jobs = ['a', 'b', 'c'].map((job) => [0, 1, 2].map((part) => rows(job + part, 3, { [job + part]: 1 })));
    await Promise.all(jobs.map((batches) => writeFeed(path, batches)));
    assert.deepEqual(ids(await readFeed(path)).sort(), ids(jobs.flat(2)));
  }
});

test('a replacement that is never finished leaves the old file, or no file', async (t) => {
  const path = join(scratchFolder(t), 'items.jsonl');
  async function failedRun() {
    const run = feedRun(path, { options: { overwrite: true } });
    const destination = await run.open();
    await destination.write(run.batch([{ id: 'new' }]));
    await destination.close();
  }
  await failedRun();
  assert.equal(existsSync(path), false);
  await writeFeed(path, [[{ id: 'old' }]]);
  await failedRun();
  assert.equal(readFileSync(path, 'utf8'), '{"id":"old"}\n');
});
