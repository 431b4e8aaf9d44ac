import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { tuneV8 } from '../../src/cli/tune-v8.ts';

test('the heap is limited once a run has become long, unless it has threads or has ended', (t) => {
  t.after(() => {
    setFlagsFromString('--allocation-site-pretenuring');
    setFlagsFromString('--heap-growing-percent=0');
    setFlagsFromString('--no-expose-gc');
  });
  t.mock.timers.enable({ apis: ['setTimeout'] });
  const isCollectorExposed = () => runInNewContext('typeof gc') === 'function';
  setFlagsFromString('--no-expose-gc');

  tuneV8({ hasThreads: true });
  const stop = tuneV8({ hasThreads: false });
  stop();
  t.mock.timers.tick(60_000);
  assert.equal(isCollectorExposed(), false);

  tuneV8({ hasThreads: false });
  t.mock.timers.tick(60_000);
  assert.equal(isCollectorExposed(), true);
});
