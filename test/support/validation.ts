// A hundred items of which three fail validation, for each destination's tests.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { spiderSource } from './project.ts';

export const THREE_INVALID = Array.from({ length: 100 }, (_, id) => ({ id: id < 97 ? id : `bad ${id}` }));

/** Yields the items of a JSON array. */
export const VALIDATING_SPIDER = spiderSource(`table = 'items';
  itemSchema = { type: 'object', properties: { id: { type: 'integer' } } };
  customSettings = { ITEM_PIPELINES: { validate: 100 } };
  *parse(response) { yield* response.json(); }`);

export function assertThreeRejected(app, landed) {
  assert.deepEqual(
    landed.map(({ id }) => ({ id: Number(id) })),
    THREE_INVALID.slice(0, 97),
  );
  const [file] = readdirSync(app.path('storage/rejected'));
  assert.deepEqual(
    app.jsonLines(`storage/rejected/${file}`).map(({ item, reason }) => [item, reason]),
    THREE_INVALID.slice(97).map((item) => [item, 'id must be integer']),
  );
}
