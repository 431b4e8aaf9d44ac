import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { CATALOGUE_SPIDER, catalogue, productPage, range } from '../support/catalogue.ts';
import { needsProgram } from '../support/needs.ts';
import { CRAWL } from '../support/project.ts';

const ERASE_LINE = '\r\u001b[K';

/** Crawls in a terminal of 80 columns. Gives the lines that stay on the screen, and all that were erased. */
async function inTerminal(t, rest) {
  const spider = CATALOGUE_SPIDER.replace('yield { id,', "console.log('saw ' + id); yield { id,");
  const page = (id) => sleep(100, productPage(id));
  const shop = await catalogue(t, { count: 30, page, spider, settings: { CONCURRENT_REQUESTS: 2 } });
  const command = `stty columns 80; '${process.execPath}' '${CRAWL}' shop -a url=${shop.site.url()} ${rest}`;
  const options = { cwd: shop.app.dir, env: { ...process.env, TERM: 'xterm' } };
  const { stdout } = await promisify(execFile)('script', ['-qec', command, '/dev/null'], options);
  const lines = stdout.split('\r\n').map((line) => line.split(ERASE_LINE));
  return { kept: lines.map((line) => line.at(-1)), erased: lines.flatMap((line) => line.slice(0, -1)).filter(Boolean) };
}

describe('the live line', { concurrency: 2, ...needsProgram('script') }, () => {
  test('it fits with its time left, and leaves logs, items and printed text whole', async (t) => {
    const { kept, erased } = await inTerminal(t, '-o -');
    const full = /^\d+ done, \d+ queued, [\d.]+ pages\/s, [\d.]+ items\/s, 0 errors, \w+ left$/;
    assert.ok(
      erased.some((line) => full.test(line)),
      erased.join('\n'),
    );
    for (const line of erased) assert.match(line, /^(\d+ done|delivering), .{1,66}$/);
    for (const line of kept) assert.doesNotMatch(line, /queued|delivering,/);
    for (const id of range(30)) {
      assert.ok(kept.includes(`saw ${id}`) && kept.includes(`{"id":${id},"price":"${id}.50"}`), kept.join('\n'));
    }
  });

  test('it stays away when another program prints the items', async (t) => {
    const { kept, erased } = await inTerminal(t, '-o - | cat');
    assert.deepEqual(erased, []);
    assert.equal(kept.filter((line) => line.startsWith('{"id"')).length, 30);
  });
});
