import assert from 'node:assert/strict';
import { test } from 'node:test';
import { installedProject } from '../support/authoring.ts';
import { needsChromium } from '../support/browser.ts';
import { serve } from '../support/site.ts';

test('with --browser it learns from the rendered page, and the spider renders too', needsChromium, async (t) => {
  const data =
    '<script type="application/ld+json">{"@type": "Product", "sku": "T-17", "keywords": "hot, green"}</script>';
  const drawn =
    '<h1>Grüner Tee</h1><p class="sizes">Size 50 g</p><p class="sizes">Size 100 g</p><a class="more" href="/a">More</a>';
  const site = await serve(t, {
    '/': `<meta charset="utf-8">${data}<body><script>document.write('${drawn}')</script>`,
  });
  const item = { name: 'Grüner Tee', sku: 'T-17', tags: ['hot', 'green'], grams: [50, 100], links: [site.url('/a')] };
  const app = installedProject(t, { 'examples.jsonl': JSON.stringify({ url: site.url(), item }) });
  const written = await app.run(['genspider', 'shop', '--examples', 'examples.jsonl', '--browser']);
  assert.equal(written.code, 0, written.stderr);
  // The items come from a replay, which finds its recording only if the spider asks for a rendered page.
  assert.ok(written.stdout.includes(JSON.stringify(item)), written.stdout);
  assert.deepEqual(await app.typeCheck(), { code: 0, stdout: '', stderr: '' });
});
