import assert from 'node:assert/strict';
import { test } from 'node:test';
import { installedProject } from '../support/authoring.ts';
import { startBigQuery } from '../support/bigquery/server.ts';
import { serviceAccount } from '../support/bigquery/tokens.ts';
import { range } from '../support/catalogue.ts';
import { blocksOf } from '../support/doc-blocks.ts';
import { CRAWL } from '../support/project.ts';
import { serve } from '../support/site.ts';
import { needsPostgres, startPostgres } from '../support/sql-servers.ts';

function quotesPage({ path }) {
  if (path === '/robots.txt') return 404;
  const page = Number(path.match(/\d+/) ?? 1);
  const example = ['A day without sunshine is like, you know, night.', 'Steve Martin', ['humor', 'obvious', 'simile']];
  const quotes = range(10).map((index) => {
    const [text, author, tags] =
      page === 1 && index === 9 ? example : [`Saying ${page}.${index}`, 'Albert Einstein', ['life']];
    return `<div class="quote" itemtype="http://schema.org/CreativeWork"><span itemprop="text">“${text}”</span>
      <small class="author" itemprop="author">${author}</small>${tags.map((tag) => `<a class="tag">${tag}</a>`).join(' ')}</div>`;
  });
  return quotes.join('') + (page < 10 ? `<li class="next"><a href="/page/${page + 1}/">Next</a></li>` : '');
}

test("the tutorial's commands and code do what it says", needsPostgres(), async (t) => {
  const server = await startPostgres();
  t.after(() => server.stop());
  const database = await server.database();
  const site = await serve(t, quotesPage);
  const app = installedProject(t);
  const account = serviceAccount();
  const bigquery = await startBigQuery(t, { account });
  app.write('key.json', JSON.stringify(account));
  let printed = '';

  for (const { language, file, code: original } of blocksOf('docs/tutorial.md')) {
    const code = original
      .replaceAll('https://quotes.toscrape.com', site.origin)
      .replaceAll('quotes.toscrape.com', '127.0.0.1')
      .replace('/path/to/key.json', 'key.json')
      .replace(/postgres:\/\/[^"]+/, database.url);
    if (language === 'ts') {
      assert.ok(app.exists(file), `${file} was generated`);
      if (file.startsWith('crawlers/')) assert.equal(`// ${file}\n${app.read(file)}`, code);
      app.write(file, code);
    } else if (language === 'sh') {
      // The package and its drivers are linked in already.
      const script = code.replace(/^npm .*/gm, '').replaceAll('npx crawl', `"${process.execPath}" "${CRAWL}"`);
      const result = await app.shell(`export CRAWL_BIGQUERY_API_ENDPOINT=${bigquery.endpoint}\n${script}`);
      printed = result.stdout + result.stderr;
      assert.equal(result.code, 0, printed);
    } else {
      for (const line of code.trim().split('\n')) assert.ok(printed.includes(line), `${line}\n${printed}`);
    }
  }

  const rows = await database.sql('SELECT text FROM quotes ORDER BY text');
  assert.deepEqual([rows.length, rows[1].text], [100, 'Saying 1.0']);
  const loaded = bigquery.rows('scraped.quotes').map((row) => row.text);
  assert.deepEqual(loaded.sort(), rows.map((row) => row.text).sort());
});
