import assert from 'node:assert/strict';
import { test } from 'node:test';
import { findExecutable } from '../../../src/fetch/browser/launch.ts';
import { project } from '../../support/project.ts';

test("takes the setting, then Playwright's own install, then PATH", (t) => {
  const { path } = project(t, { mine: '', own: '', 'bin/chromium': '', 'bin/brave': '' });
  assert.equal(findExecutable(path('mine'), path('own'), path('bin')), path('mine'));
  assert.equal(findExecutable('brave', path('own'), path('bin')), path('bin/brave'));
  assert.equal(findExecutable(undefined, path('own'), path('bin')), path('own'));
  assert.equal(findExecutable(undefined, path('none'), path('bin')), path('bin/chromium'));
});

test('says how to get a browser, and does not pass over a wrong setting', (t) => {
  const { path } = project(t, { own: '' });
  const message = /npx playwright install chromium/;
  assert.throws(() => findExecutable(undefined, path('none'), path()), { name: 'UsageError', message });
  assert.throws(() => findExecutable(path('typo'), path('own'), path()), /BROWSER_EXECUTABLE is .*typo/);
});
