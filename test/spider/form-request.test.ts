import assert from 'node:assert/strict';
import { test } from 'node:test';
import { FormRequest } from '../../src/spider/form-request.ts';
import { Response } from '../../src/spider/response.ts';

const submit = (body, options?) =>
  FormRequest.fromResponse(new Response({ url: 'https://site.example/in?x=1', body }), options);

test('a form that was closed early is chosen by the fields that follow it', () => {
  const body = '<form action=/search><input name=q></form><div><form action=/in></div><input name=user></form>';
  for (const choice of [{}, { formcss: '[name=user]' }]) {
    assert.equal(submit(body, { formdata: { user: 'a' }, ...choice }).url, 'https://site.example/in?user=a');
  }
});

test('formdata fills in, adds and removes fields, in the form that has them', () => {
  const body = `<form action=/search><input name=q></form>
    <form id=login name=entry method=post><input name=user><input type=hidden name=t value=1><input name=x></form>`;
  const request = submit(body, { formdata: { extra: [1, 2], user: 'é', x: null } });
  assert.deepEqual([request.url, request.body], ['https://site.example/in?x=1', 'user=%C3%A9&t=1&extra=1&extra=2']);

  assert.equal(submit(body).url, 'https://site.example/search?q=');
  for (const choice of [
    { formid: 'login' },
    { formname: 'entry' },
    { formnumber: 1 },
    { formcss: '[name=t]' },
    { formxpath: '//form[2]' },
  ]) {
    assert.equal(submit(body, choice).method, 'POST');
  }
  assert.throws(() => submit(body, { formid: 'nope' }), /no form that matches {"formid":"nope"}/);
  assert.throws(() => submit(body, { formData: {} }), /Did you mean formdata/);
  assert.throws(() => submit(body, { form: { user: undefined } }), /user is undefined/);
  assert.throws(() => submit('<p>'), /has no form/);
  assert.equal(new FormRequest('https://site.example/', { formdata: { a: 1 } }).body, 'a=1');
});

test('the button that is pressed', () => {
  const body =
    '<form method=post><input type=submit name=a value=1><input type=image name=map><button name=b value=2></form>';
  const sent = (options) => submit(body, options).body;
  assert.equal(sent({}), 'a=1');
  assert.equal(sent({ dontClick: true }), '');
  assert.equal(sent({ clickdata: { name: 'b' } }), 'b=2');
  assert.equal(sent({ formdata: { b: 2 } }), 'b=2');
  assert.equal(sent({ clickdata: { nr: 1 } }), 'map.x=0&map.y=0');
  assert.throws(() => sent({ clickdata: { name: 'z' } }), /no submit button/);
});

test('fields and headers count in whichever collection they come', () => {
  const page = '<form method=post><input name=user value=guest></form>';
  for (const formdata of [new URLSearchParams({ user: 'ann' }), new Map([['user', 'ann']]), [['user', 'ann']]]) {
    assert.equal(submit(page, { formdata }).body, 'user=ann');
  }
  assert.equal(submit(page, { headers: new Headers({ 'X-Token': 'abc' }) }).headers['x-token'], 'abc');
});

test('fields, headers and cookies given as text are refused without showing it', () => {
  for (const option of ['form', 'headers', 'cookies']) {
    const make = () => new FormRequest('https://shop.example/', { [option]: 'key=hunter2' });
    assert.throws(make, ({ message }) => /name/.test(message) && !message.includes('hunter2'), option);
  }
});
