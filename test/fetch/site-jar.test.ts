import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SiteJar } from '../../src/fetch/policy/site-jar.ts';

const PAGE = 'https://site.example/';
const HEADER = Buffer.from('名前=値').toString('latin1');

test('a cookie with a name outside ASCII passes between HTTP and the browser', () => {
  const fromServer = new SiteJar();
  fromServer.receive(HEADER, PAGE);
  const [cookie] = fromServer.forBrowser();
  assert.deepEqual([cookie.name, cookie.value], ['名前', '値']);

  const fromBrowser = new SiteJar();
  fromBrowser.receiveFromBrowser(cookie);
  assert.equal(
    fromBrowser
      .cookiesFor(PAGE)
      .map((kept) => kept.cookieString())
      .join(),
    HEADER,
  );
});
