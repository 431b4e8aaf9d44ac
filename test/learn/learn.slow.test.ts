import assert from 'node:assert/strict';
import { test } from 'node:test';
import { needsShared } from '../support/needs.ts';
import { labelledPages, scoreFrom, siteNames } from './example-sites.ts';

test('two labelled pages of a real site teach the others', needsShared(), () => {
  for (const site of siteNames()) {
    const pages = labelledPages(site).slice(0, 20);
    assert.ok(scoreFrom(pages.slice(0, 2), pages).f1 >= 0.95, site);
  }
});
