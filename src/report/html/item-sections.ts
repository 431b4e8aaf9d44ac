import { waitingRowsOf } from '../../delivery/delivery-counts.ts';
import { REJECTED_SINK } from '../../delivery/sink.ts';
import { formatCount, formatPercent } from '../../log/printable.ts';
import { type Coverage, shareOf } from '../../pipeline/coverage.ts';
import { ITEM_OUTCOMES } from '../../pipeline/item-counts.ts';
import { standingOf } from '../../run/checks/evidence.ts';
import { usualShareOf } from '../../run/checks/fields.ts';
import { baselineIn, outputsOf, type StoredRun } from '../../run/history.ts';
import { hasSeveralTables, titleIn } from '../../run/run-stats.ts';
import type { TablePhase } from '../../run/state.ts';
import { type Sample, samplesByTable } from '../../stats/samples.ts';
import { tableTotalsOf } from '../../stats/totals.ts';
import { badge, bar } from './charts.ts';
import { html, link, type Markup, note, section, table } from './html.ts';

/** A smaller change of a field's share is not pointed out. */
const NOTABLE_CHANGE = 0.05;

const WAITING_ROWS: Partial<Record<TablePhase, string>> = { held: 'held back', discarded: 'discarded' };

export function itemTable(run: StoredRun): Markup {
  const rows = tableTotalsOf(run).map(([name, counts]) => [
    titleIn(run, name),
    ...ITEM_OUTCOMES.map((outcome) => formatCount(counts[outcome])),
  ]);
  return table(['table', ...ITEM_OUTCOMES], rows);
}

export function coverageSections(run: StoredRun, earlier: readonly StoredRun[]): Markup[] {
  const baseline = baselineIn(earlier).map((good) => ({ number: good.number, standing: standingOf(good) }));
  const sections = [...standingOf(run)]
    .filter(([, { items }]) => items > 0)
    .map(([name, coverage]) => {
      const usual = baseline.flatMap(({ number, standing }) =>
        standing.has(name) ? { number, coverage: standing.get(name) as Coverage } : [],
      );
      return section(
        hasSeveralTables(run) ? `Field coverage: ${titleIn(run, name)}` : 'Field coverage',
        coverageTable(coverage, usual),
      );
    });
  return sections.length > 0 ? sections : [section('Field coverage', note('No item was parsed.'))];
}

/** Each field's share of items with a value, beside that of the runs which the checks compare with. */
function coverageTable(coverage: Coverage, baseline: readonly { number: number; coverage: Coverage }[]): Markup {
  const usual = baseline.map((run) => run.coverage);
  const fields = new Set([coverage, ...usual].flatMap((one) => [...one.fields.keys()]));

  const rows = [...fields].map((field) => {
    const share = shareOf(coverage, field);
    const change = baseline.length === 0 ? 0 : share - usualShareOf(usual, field);
    const tone = change <= -NOTABLE_CHANGE ? 'bad' : 'good';
    const points = `${change < 0 ? '−' : '+'}${Math.round(Math.abs(change) * 100)} points`;
    return [
      field,
      [bar([{ tone, share }]), formatPercent(share), ' ', Math.abs(change) >= NOTABLE_CHANGE && badge(tone, points)],
      ...baseline.map((run) => formatPercent(shareOf(run.coverage, field))),
      share < 1 && link(coverage.fields.get(field)?.emptyAt ?? coverage.firstUrl),
    ];
  });
  return table(['field', 'has a value', ...baseline.map(({ number }) => `run ${number}`), 'empty on'], rows);
}

export function destinationTable(run: StoredRun): Markup {
  const used = outputsOf(run).filter((output) => output.table.sink !== REJECTED_SINK || output.counts.stored > 0);
  const rows = used.map(({ table: { mode, phase }, counts }) => {
    const waiting = waitingRowsOf(counts);
    const rest = [
      waiting > 0 && [badge('warn', `${formatCount(waiting)} ${WAITING_ROWS[phase] ?? 'waiting'}`), ' '],
      counts.refused > 0 && badge('bad', `${formatCount(counts.refused)} refused`),
    ];
    return [counts.label, mode, [formatCount(counts.delivered), ' ', rest]];
  });
  return table(['destination', 'mode', 'rows delivered'], rows);
}

export function schemaChanges({ deliveries }: StoredRun): Markup {
  const rows = [...deliveries.values()].flatMap(({ label, changes }) => changes.map((change) => [label, change]));
  return rows.length === 0 ? note('No table was created or altered.') : table(['destination', 'change'], rows);
}

export function sampleSections(run: StoredRun): Markup[] {
  const sections = [...samplesByTable(run.samples)].map(([name, samples]) =>
    section(hasSeveralTables(run) ? `Sample rows: ${titleIn(run, name)}` : 'Sample rows', sampleTable(samples)),
  );
  return sections.length > 0 ? sections : [section('Sample rows', note('No row was exported.'))];
}

function sampleTable(samples: readonly Sample[]): Markup {
  const fields = [...new Set(samples.flatMap((row) => Object.keys(row)))];
  const rows = samples.map((row) => fields.map((field) => Object.hasOwn(row, field) && row[field]));
  return html`${table(fields, rows)}${note('These are the first rows of the run. Long values are shortened.')}`;
}
