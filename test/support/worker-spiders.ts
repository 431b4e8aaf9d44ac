// What the tests of threads and of the queue share.
import assert from 'node:assert/strict';
import { CATALOGUE_SPIDER } from './catalogue.ts';

/** The catalogue's spider with another `product` callback, and further members. */
export function withProduct(members) {
  return CATALOGUE_SPIDER.slice(0, CATALOGUE_SPIDER.indexOf('*product')) + members;
}

/** Counts its products in `spider.state`, and prints the count at the end. */
export const COUNTING_SPIDER = withProduct(`
  *product(response, { id }) {
    this.state.inc('products');
    yield { id, price: response.css('.price::text').get() };
  }
  closed() {
    console.log(this.state.get('products'));
  }`);

/** A busy server notes a request late, which shortens the next gap. A burst shortens several in a row. */
export function assertPaced(site, delayMs) {
  const times = site.pages().map(({ at }) => at);
  for (const [index, at] of times.slice(3).entries()) {
    assert.ok(at - times[index] > 2 * delayMs, `requests came at ${times.map(Math.round)}`);
  }
}
