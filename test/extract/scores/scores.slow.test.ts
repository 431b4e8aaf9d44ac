import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parsePrice } from '../../../src/extract/readers.ts';
import { needsShared } from '../../support/needs.ts';
import { respond } from '../respond.ts';
import { f1, priceScores, productScores } from './measures.ts';
import { articleSamples, priceSamples, productSamples } from './samples.ts';

const productOf = ({ body, url }) => respond(body, url).product();

test('F1 counts a wrong value twice, and a missing or a spare one once', () => {
  const right = { found: 1, labels: [2, 1] };
  assert.equal(f1([right, { found: null, labels: [] }]), 1);
  assert.equal(f1([right, { found: 3, labels: [1] }]), 1 / 2);
  assert.equal(f1([right, { found: null, labels: [1] }]), 2 / 3);
  assert.equal(f1([right, { found: 1, labels: [] }]), 2 / 3);
});

test('the readers keep their scores on the development samples', needsShared(), () => {
  const texts = priceSamples('development');
  const { right, wrong } = priceScores(texts, parsePrice);
  assert.ok(right >= texts.length * 0.97 && wrong <= texts.length * 0.01, `${right} right, ${wrong} wrong`);

  const scores = productScores(productSamples('development'), productOf);
  assert.ok(scores.price >= 0.88 && scores.sku >= 0.94 && scores.availability >= 0.9, JSON.stringify(scores));
  assert.deepEqual(
    articleSamples()
      .filter(productOf)
      .map(({ name }) => name),
    [],
  );
});
