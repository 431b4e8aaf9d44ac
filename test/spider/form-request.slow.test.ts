import assert from 'node:assert/strict';
import { test } from 'node:test';
import { chromium } from 'playwright';
import { FormRequest } from '../../src/spider/form-request.ts';
import { Response } from '../../src/spider/response.ts';
import { findProgram, needsProgram } from '../support/needs.ts';
import { serve } from '../support/site.ts';

const CONTROLS = `<input type=hidden name=token value="a b&amp;&#233;&#x65e5;~*\nc"><input name=empty><input value=nameless>
  <input name=line value="a\nb"><input name=off disabled><input type=hidden name=_charset_><input type=file name=upload>
  <input type=checkbox name=c checked><input type=checkbox name=c value=no><input type=CHECKBOX name=c value=2 checked>
  <input type=radio name=r value=1 checked><input type=radio name=r value=2 checked><input type=radio name=none>
  <select name=first><option disabled>0<option> one  1 <option>2</select><select name=list size=3><option>1</select>
  <select name=many multiple><option selected>1<optgroup disabled><option selected>2</optgroup><option selected value=3></select>
  <textarea name='no"te'>\n\nx\ny</textarea><fieldset disabled><legend><input name=legend></legend><input name=inner></fieldset>
  <template><input name=later></template><input name=foreign form=other><input type=reset name=reset>
  <button type=button name=plain></button><button id=go name=action value=save>Go</button><input type=submit name=second>`;

const PAGES = [
  `<form id=f method=POST action="done?k=1">${CONTROLS}</form><input name=outside form=f value=1>`,
  `<meta charset=utf-8><base href=/base/><form action="done?dropped#f">${CONTROLS}</form>`,
  `<form method=post action=done enctype=multipart/form-data>${CONTROLS}</form>`,
  `<form method=post action=done enctype=text/plain accept-charset="nope utf-8">${CONTROLS}</form>`,
  '<form action=no><input name=a><input id=go type=submit name=s formaction=done formmethod=post></form>',
  '<table><form method=post action=done><input type=hidden name=h value=1><tr><td><input name=a><button id=go>Go</button></form></table>',
  '<div><form method=post action=done><input name=a value=1></div><p><select name=b><option>2</select><button id=go></button></form><input name=no>',
  '<table><tr><td><form method=post action=done><input name=a><td><textarea name=b></textarea></table><input id=go type=submit name=s>',
  '<table><form method=post action=done><tr><td><input name=a><button id=go></button></tr></form><tr><td><input name=no></table>',
  '<form method=post action=done><button id=go></button><div></form><input name=a><form><input name=no></form></div>',
  '<ul><li><form method=post action=done><input name=a></ul><form action=no><input name=b><button id=go></button></form>',
  '<p id=f></p><form id=f method=post action=done><input name=a><input name=no form=f><button id=go></button></form>',
];

test('a form is submitted as Chromium submits it', needsProgram('chromium'), async (t) => {
  const type = (index) => `text/html; charset=${index === 1 ? 'utf-8' : 'windows-1252'}`;
  const site = await serve(t, (request) => {
    const index = Number(request.query.get('page') ?? -1);
    return { headers: { 'content-type': type(index) }, body: PAGES[index] ?? 'done' };
  });
  const browser = await chromium.launch({ executablePath: findProgram('chromium') });
  t.after(() => browser.close());
  const page = await browser.newPage();
  const shape = (method, url, contentType = '', body = '') => {
    const boundary = /boundary=(.*)/.exec(contentType)?.[1] ?? 'no boundary';
    return [method, url, contentType, body.toString()].map((text) => text.replaceAll(boundary, '*'));
  };

  for (const [index, body] of PAGES.entries()) {
    const url = site.url(`/?page=${index}`);
    await page.goto(url);
    await page.click('#go');
    await page.waitForURL(/done/);
    const sent = site.requests.findLast((request) => request.path.endsWith('done'));
    const ours = FormRequest.fromResponse(new Response({ url, body, headers: { 'content-type': type(index) } }));
    assert.deepEqual(
      shape(ours.method, ours.url, ours.headers['content-type'], ours.body),
      shape(sent.method, site.url(sent.url), sent.headers['content-type'], sent.body),
    );
    assert.equal(ours.headers.origin, sent.headers.origin);
  }
});
