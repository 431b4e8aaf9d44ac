// Code of a user's that never finishes.
import assert from 'node:assert/strict';
import { CATALOGUE_SPIDER, catalogue, expectExit } from './catalogue.ts';

/** The timer keeps the process alive, as a socket would. */
export const HANG = 'new Promise(() => setInterval(() => {}, 1000))';
export const QUICK = { CALLBACK_TIMEOUT: 0.4, CHECKS: { maxFailedRatio: null, maxRejectedRatio: null } };

export const stage = (body) => ({
  'pipelines/own.js': `export default class { constructor(context) { this.context = context; } ${body} }`,
});
export const STAGE = { ITEM_PIPELINES: { own: 1 } };

/** `files` has a stage that hangs, or `member` is a method of the spider that does. */
export async function assertHangEnds(t, { code, files, member = '', START_TIMEOUT = 0 }) {
  const settings = { ...QUICK, ...(files && STAGE), START_TIMEOUT };
  const shop = await catalogue(t, { count: 1, files, settings, spider: CATALOGUE_SPIDER + member });
  assert.match(expectExit(await shop.start().done, code), /(CALLBACK|START)_TIMEOUT/);
}
