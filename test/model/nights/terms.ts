// What stays the same in all the nights of one sequence: the site, the kind of spider and the settings.
import fc from 'fast-check';
import { commandsFrom, flag, sometimes } from '../drawing.ts';
import { TICKETS } from './spiders.ts';
import { STEPS } from './steps.ts';

const MAX_STEPS = 12;
const key = ['id'];

/** By feature, what a sequence can choose from. */
const TABLES = {
  append: [{ writeMode: 'append', key }, { writeMode: 'append' }],
  upsert: [{ writeMode: 'upsert', key }],
  merge: [
    { writeMode: 'upsert', mergeKey: ['batch'], key },
    { writeMode: 'upsert', mergeKey: ['batch'] },
  ],
  replace: [{ writeMode: 'replace', key }, { writeMode: 'replace' }],
  history: [{ writeMode: 'history', key }],
  mark: [{ writeMode: 'upsert', key, onRemoved: 'mark' }],
  delete: [{ writeMode: 'upsert', key, onRemoved: 'delete' }],
};
const SPIDER_KINDS = { nights: ['plain'], rules: ['rules'], sitemaps: ['sitemap', 'sitemap'] };
const EXTRAS = {
  nights: [undefined, undefined],
  dedupe: ['dedupe', 'dedupe'],
  teasers: ['teasers'],
  stages: ['stage', 'dropping stage'],
  files: ['files stage'],
  spellings: ['spellings'],
  'start-items': ['start-items'],
};

export function nightSequenceOf(features) {
  const on = (name) => features.has(name);
  const among = (choices) =>
    fc.constantFrom(...Object.keys(choices).flatMap((name) => (on(name) ? choices[name] : [])));
  return fc
    .record({
      commands: commandsFrom(STEPS, on, {}, MAX_STEPS),
      table: among(TABLES),
      kind: among(SPIDER_KINDS),
      extra: among(EXTRAS),
      // The checks treat counts from ten up differently.
      size: fc.constantFrom(2, 3, 4, 10),
      jobs: fc.constantFrom('plain', 'dated', 'named'),
      feed: sometimes(on('feed'), 2, fc.constantFrom('appended', 'replaced', 'replaced')),
      ticketIn: sometimes(on('tickets'), 2, fc.constantFrom(...Object.keys(TICKETS))),
      isIncremental: flag(on('incremental'), 2),
      waitsForChecks: flag(on('on-success'), 3),
      hasTwin: flag(on('schemas'), 4),
      isLenient: flag(true, 3),
      isArchived: flag(on('archive'), 3),
    })
    .map(reconciled);
}

/** Leaves out the choices that do not go together. */
function reconciled({ commands, table, size, feed, ...drawn }) {
  const { kind, isLenient } = drawn;
  const isUnfit = drawn.extra === 'start-items' && kind === 'sitemap';
  const extra = isUnfit ? undefined : drawn.extra;
  const ticketIn = kind === 'plain' ? drawn.ticketIn : undefined;
  const isIncremental = drawn.isIncremental === true && !(table.writeMode === 'replace' && table.key);
  const terms = {
    ...drawn,
    ...{ extra, ticketIn, isIncremental, tables: { products: table } },
    // The archive masks a ticket, and has no files.
    isArchived: drawn.isArchived && ticketIn === undefined && extra !== 'files stage',
    hasFeed: feed !== undefined,
    // Such a file would have only the changes.
    isFeedReplaced: feed === 'replaced' && !(isIncremental && table.key),
    checks: isLenient && { maxFailedRatio: null, maxRejectedRatio: null, maxCountDrop: null },
  };
  return { commands, terms, site: { isCatalogue: true, tables: ['products'], size, kind, extra, ticketIn } };
}
