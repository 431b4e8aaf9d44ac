import { outputIs } from '../checks.ts';
import { listOf, madeUp } from '../made-up.ts';
import { startNginx, writePage } from '../nginx.ts';
import { always, crawlSpider, OUTPUT, ownPeer } from '../programs.ts';
import { fasterThan } from '../targets.ts';
import { lxml, nginx, PYTHON, pandas } from '../tools.ts';

const ROWS_A_PAGE = 200;
const ROWS_A_REGION = 10;

function rowMarkup({ Region, Code, Name, Population, Area }, index) {
  const region = index % ROWS_A_REGION === 0 ? `<td rowspan="${ROWS_A_REGION}">${Region}</td>` : '';
  const name = `<a href="/place/${Code}">${Name}</a>`;
  const population = Population.toLocaleString('en-US');
  return `<tr>${region}<td>${Code}</td><td>${name}</td><td>${population}</td><td>${Area}</td></tr>`;
}

/** Gives the expected items. */
function writeTables(bench) {
  const { below, words } = madeUp(bench.seed);
  return listOf(bench.size, (page) => {
    const regions = listOf(ROWS_A_PAGE / ROWS_A_REGION, () => words(2));
    const rows = listOf(ROWS_A_PAGE, (index) => ({
      Region: regions[Math.floor(index / ROWS_A_REGION)],
      Code: `P${page}-${index}`,
      Name: words(3),
      Population: below(10_000_000),
      Area: below(100_000) / 10,
    }));
    const header = Object.keys(rows[0]).map((name) => `<th>${name}</th>`);
    const html = `<!DOCTYPE html><html><head><meta charset="utf-8"><title>Places</title></head><body><p>${words(200)}</p>
<table><thead><tr>${header.join('')}</tr></thead><tbody>${rows.map(rowMarkup).join('\n')}</tbody></table></body></html>`;
    writePage(bench, `${page}.html`, html);
    return rows;
  }).flat();
}

export const tables = {
  name: 'tables',
  about: `Rows a second. Pages with a table of ${ROWS_A_PAGE} rows, with row spans and numbers, beside \`read_html\`.`,
  sizes: { large: 500, small: 50, tiny: 5 },
  needs: [nginx],

  async prepare(bench) {
    const check = outputIs(writeTables(bench));
    const origin = await startNginx(bench);
    const ours = crawlSpider('tables', { origin, pages: bench.size });
    const theirs = [PYTHON, ownPeer('pandas_tables.py'), origin, String(bench.size), OUTPUT];
    return [
      { label: 'crawl', setUp: always(ours, check), targets: [fasterThan(['pandas'])] },
      { label: 'pandas', setUp: always(theirs, check), isPeer: true, isSlow: true, needs: [pandas, lxml] },
    ].map((program) => ({ ...program, count: bench.size * ROWS_A_PAGE }));
  },
};
