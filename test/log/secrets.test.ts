import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createMask } from '../../src/log/secrets.ts';

test('secrets are hidden wherever they stand, and other text is left alone', () => {
  const mask = createMask({
    SHOP_TOKEN: 'a b/c',
    HEADERS: { Authorization: 'Bearer xyz1' },
    PWD: '/home',
    NAME: 'plain',
  });
  const cases = {
    'postgres://ann:p@ss@db/x': 'postgres://ann:***@db/x',
    'http://a/?api_key=1&page_token=2&x=a%20b%2Fc': 'http://a/?api_key=***&page_token=2&x=***',
    '"<a href=\\"?token=x\\">"': '"<a href=\\"?token=***\\">"',
    'PWD={a; b}; Server=h; UID=me': 'PWD=***; Server=h; UID=me',
    'mssql+pyodbc:///?odbc_connect=PWD%3Dx': 'mssql+pyodbc:///?odbc_connect=***',
    'sent Bearer xyz1 from /home, plain; password = input.value': 'sent *** from /home, plain; password = input.value',
  };
  for (const [text, masked] of Object.entries(cases)) assert.equal(mask(text), masked);
});
