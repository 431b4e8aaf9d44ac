import { describe, test } from 'node:test';
import { assertHangEnds, HANG, stage } from '../support/hanging-code.ts';

describe('code that never finishes', { concurrency: 2 }, () => {
  const CASES = {
    openSpider: { code: 2, files: stage(`openSpider() { return ${HANG}; } processItem(item) { return item; }`) },
    closeSpider: { code: 3, files: stage(`closeSpider() { return ${HANG}; } processItem(item) { return item; }`) },
    'isLoggedOut()': { code: 3, member: `isLoggedOut() { return ${HANG}; }` },
    'login()': { code: 3, member: `login() { return ${HANG}; }` },
    'start() later on': { code: 3, member: `async *start() { yield this.args.url; await ${HANG}; }`, START_TIMEOUT: 1 },
  };
  for (const [name, hang] of Object.entries(CASES)) {
    test(`${name} ends the run with ${hang.code}`, (t) => assertHangEnds(t, hang));
  }
});
