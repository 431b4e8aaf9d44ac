import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loggerFor } from '../../src/log/logger.ts';

test('a logger takes what console.log takes, and leaves a lone message as it is', () => {
  const lines = [];
  const logger = loggerFor((level, message) => lines.push(`${level} ${message}`));
  logger.warn('%d pages', 2, { left: 1 });
  logger.info('/a%d0%%');
  assert.deepEqual(lines, ['WARNING 2 pages { left: 1 }', 'INFO /a%d0%%']);
});
