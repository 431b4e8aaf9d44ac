import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { describe, test } from 'node:test';
import { fingerprintOf } from '../../src/journal/fingerprint.ts';
import { Journal } from '../../src/journal/journal.ts';
import { catalogue, expectExit, productPage, range, until } from '../support/catalogue.ts';

describe('full disks, refusals and large jobs', { concurrency: 2 }, () => {
  // That is more requests than the frontier remembers without the journal.
  test('a job with 35,000 requests done fetches only its 10 pending ones', async (t) => {
    const shop = await catalogue(t, { count: 10, page: () => undefined });
    const running = shop.start('-s', 'LOGSTATS_INTERVAL=0.15');
    await until(() => running.output.stderr.split('Progress: 1 done').length > 2);
    running.child.kill('SIGKILL');
    await running.done;
    addDoneRequests(shop, 34_999);

    shop.state.page = productPage;
    const before = shop.site.pages().length;
    assert.match(expectExit(await shop.run(), 0), /35,000 requests done, 10 pending.*35010 = 35010 ok/s);
    assert.deepEqual([shop.ids(), shop.site.pages().length - before], [range(10), 10]);
  });
});

function addDoneRequests({ app, site }, count) {
  const journal = Journal.open(app.path('storage/journals', readdirSync(app.path('storage/journals')).sort()[0]));
  const [run] = journal.runs();
  for (let index = 1; index <= count; index++) {
    const request = { url: site.url(`/done/${index}`), depth: 1 };
    journal.frontier.add(request, fingerprintOf(request), 1);
    journal.frontier.finish(run.requests.total + index, 'ok', { status: 200, items: 0 });
  }
  for (const name of ['total', 'ok']) run.requests[name] += count;
  journal.saveRun(run);
  journal.commit();
  journal.close();
}
