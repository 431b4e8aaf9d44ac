import assert from 'node:assert/strict';
import { EventEmitter } from 'node:events';
import { test } from 'node:test';
import { Instance } from '../../../src/fetch/browser/instance.ts';

test('a tab that is opening when the browser dies fails at once', async () => {
  const unanswered = () => new Promise(() => {});
  const browser = Object.assign(new EventEmitter(), {
    newBrowserCDPSession: () => Promise.reject(new Error('no session')),
    newContext: unanswered,
  });
  const opening = new Instance(browser, 1).take({ key: '', route: {}, localStorage: { origins: [] } }, { fresh: true });
  browser.emit('disconnected');
  await assert.rejects(opening, { reason: 'browser-crashed' });
});
