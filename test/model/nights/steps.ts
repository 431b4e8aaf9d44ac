// The steps of a sequence of nights. Each run may meet a mishap, and any earlier one may be continued or replayed later.
import fc from 'fast-check';
import { flag, pick, sometimes } from '../drawing.ts';
import { Fault } from '../model.ts';
import { takesRemovals } from '../removal-rules.ts';
import { has, isWithin, show } from '../rows.ts';
import { dateOf, INDEX } from './catalogue.ts';

// In the bundle, this is the folder above.
const STOCK_STAGE = `${import.meta.dirname}/nights/stock-stage.js`;
const REBUILT_NIGHTS = 3;

const price = fc.constantFrom(1, 2, 3);
const named = (name, fields = {}) => fc.record({ name: fc.constant(name), ...fields });

/** Each names a method of the catalogue, or else one of `EDITS`. */
const change = fc.oneof(
  { weight: 4, arbitrary: named('setPrice', { pick, price }) },
  { weight: 3, arbitrary: named('remove', { pick, count: fc.constantFrom(1, 1, 1, 7) }) },
  { weight: 3, arbitrary: named('restock') },
  { weight: 2, arbitrary: named('setTeaser', { pick, other: pick, price: fc.nat(3) }) },
  ...['add', 'restore', 'rate', 'language', 'ruleOrder'].map((name) => ({
    weight: 1,
    arbitrary: named(name),
  })),
);

const EDITS = {
  rate: ({ rate }) => ({ rate: rate + 1 }),
  language: ({ language }) => ({ language: language === 'en' ? 'fr' : 'en' }),
  ruleOrder: ({ areRulesSwapped }) => ({ areRulesSwapped: !areRulesSwapped }),
};

function commandOf(on, times) {
  const mishaps = {
    errors: [{ outage: pick }, { isIndexDown: fc.constant(true) }],
    kills: [{ killAt: fc.integer({ min: 1, max: 12 }) }],
    interrupts: [{ interruptAt: fc.integer({ min: 1, max: 5 }) }],
    // It strikes where the sequence's terms are weakest.
    nights: [{ weakSpot: pick }, { weakSpot: pick }, { weakSpot: pick }],
  };
  const possible = Object.keys(mishaps).flatMap((name) => (on(name) ? mishaps[name] : []));
  return {
    changes: fc.array(change, { maxLength: 3 }),
    mishap: sometimes(true, times, fc.oneof(...possible.map((fields) => fc.record(fields)))),
    isNarrowed: flag(on('sitemaps'), 3),
  };
}

function nightOf(on) {
  // The model takes a page's stock as it was when the page was served.
  const meanwhile = change.filter(({ name }) => name !== 'restock');
  const overlap = fc.record({ at: fc.integer({ min: 1, max: 4 }), changes: fc.array(meanwhile, { maxLength: 2 }) });
  return {
    ...commandOf(on, 2),
    isOnOtherDisk: flag(on('disks'), 3),
    isInTwin: flag(on('schemas'), 2),
    isFresh: flag(on('fresh'), 12),
    overlap: sometimes(on('overlaps'), 8, overlap),
    sequel: sometimes(on('retry'), 3, fc.record({ ...goOnOf(on), ago: fc.constant(0) })),
  };
}

function goOnOf(on) {
  return { ...commandOf(on, 5), ago: fc.nat(2), publishes: flag(on('publish'), 3) };
}

export const STEPS = {
  night: { weight: 12, draw: nightOf, act: night },
  goOn: { needs: ['retry'], weight: 6, draw: goOnOf, act: goOn },
  replay: { needs: ['archive'], weight: 2, draw: () => ({ ago: fc.nat(2), isCorrected: fc.boolean() }), act: replay },
  dropTable: { needs: ['drops'], draw: () => ({ isRebuilt: fc.boolean() }), act: dropTable },
  ignorePrice: { needs: ['settings', 'history'], draw: () => ({ pick }), act: ignorePrice },
  restoreBackup: {
    needs: ['drops'],
    draw: () => ({ changes: fc.array(change, { minLength: 1 }) }),
    act: restoreBackup,
  },
  addFeed: { needs: ['feed'], act: addFeed },
  keyByPrice: { needs: ['settings', 'history', 'teasers'], act: keyByPrice },
  widenKey: { needs: ['settings'], draw: () => ({ hasColumn: fc.boolean() }), act: widenKey },
};

/** The command that a scheduler gives. Under `overlap`, it gives another one while that is still crawling. */
async function night(model, world, { isOnOtherDisk, isInTwin, isFresh, overlap, sequel, ...drawn }) {
  const { nights } = model;
  nights.code.isInTwin = nights.terms.hasTwin && isInTwin;
  const journal = nights.journalFor(world.shops.shop.today, isOnOtherDisk);
  const command = { name: 'run', start: isFresh ? 'fresh' : 'auto' };
  // The model could not tell which of two commands had written a row, or had been killed.
  const mayOverlap = overlap && nights.holdsAllRows && !drawn.mishap && !journal.isOpen;
  let other;
  function onRequest(count) {
    if (!mayOverlap || count !== overlap.at) return undefined;
    other = night(model, world, { changes: overlap.changes, isOnOtherDisk: !isOnOtherDisk, isInTwin });
    return other.catch(() => {});
  }
  await perform(model, world, journal, { ...drawn, command, onRequest }, () => other);
  if (sequel) await goOn(model, world, sequel);
}

/** One of the last runs that left work undone is resumed, retried or published, whatever has happened since. */
async function goOn(model, world, { ago, publishes, ...drawn }) {
  const journals = model.nights.journals.filter(({ last }) => last?.hasWorkLeft);
  const journal = journals.at(-1 - (ago % journals.length));
  if (journal === undefined) return;
  const repair = publishes && journal.last.status === 'failed' ? 'publish' : 'retry';
  await perform(model, world, journal, { ...drawn, command: { name: journal.isOpen ? 'run' : repair, start: 'auto' } });
}

async function replay(model, world, { ago, isCorrected }) {
  const { archived } = model.nights;
  const changes = isCorrected ? [{ name: 'rate' }] : [];
  if (archived.length > 0) await replayRun(model, world, archived.at(-1 - (ago % archived.length)), changes);
}

async function replayRun(model, world, replayed, changes = []) {
  if (replayed.journal.isOpen) return;
  const command = { name: 'replay', start: 'auto', archivedId: replayed.id };
  await perform(model, world, replayed.journal, { command, replayed, changes });
}

async function dropTable(model, world, { isRebuilt }) {
  if (await world.dropTable('products')) model.nights.forgetTable();
  if (!isRebuilt) return;
  for (const run of model.nights.archived.slice(-REBUILT_NIGHTS)) await replayRun(model, world, run);
}

/** The table loses one night to a backup from before it, and the next night must make up for that. */
async function restoreBackup(model, world, { changes }) {
  const { nights } = model;
  const restore = nights.table.writeMode !== 'append' && world.backUp('products');
  if (!restore) return;
  const recall = nights.rememberTable();
  await night(model, world, { changes });
  restore();
  recall();
  await night(model, world, {});
}

/** For one run, a second feed is listed before the first. It is new, so it must get every item. */
async function addFeed(model, world) {
  const { nights } = model;
  const journal = nights.journalFor(world.shops.shop.today);
  if (!nights.terms.hasFeed || journal.isOpen || world.newFeedItems() !== undefined) return;
  await perform(model, world, journal, { command: { name: 'run', start: 'auto' }, hasNewFeed: true });
  if (journal.last?.status !== 'passed') return;
  const [{ items }, rows] = [journal.last, world.newFeedItems() ?? []];
  // An item that repeats with its key and all its values is no change.
  const hasOnlyChanges = nights.terms.isIncremental && nights.table.key;
  if (hasOnlyChanges ? items.every((item) => has(rows, item)) : isWithin(items, rows)) return;
  throw new Fault(`lost: a new feed lacks items\n  items: ${show(items)}\n  rows: ${show(rows)}`);
}

/** For one run, the key has a field for which the table has no column, or one that only a single row fills. */
async function widenKey(model, world, { hasColumn }) {
  const { nights } = model;
  if (hasColumn && takesRemovals(nights.table)) await night(model, world, { sizedId: 'p0' });
  if (!takesRemovals(nights.table) || !nights.hasCurrentRows) return;
  const journal = nights.journalFor(world.shops.shop.today);
  if (journal.isOpen) return;
  await perform(model, world, journal, { command: { name: 'run', start: 'auto' }, hasWiderKey: true });
}

/** For two runs, a history ignores the price. The next run must give it the price that has changed meanwhile. */
async function ignorePrice(model, world, { pick }) {
  const { nights } = model;
  if (nights.table.writeMode !== 'history') return;
  for (const price of [4, 5]) {
    const journal = nights.journalFor(world.shops.shop.today);
    if (journal.isOpen) return;
    const changes = [{ name: 'setPrice', pick, price }];
    await perform(model, world, journal, { command: { name: 'run', start: 'auto' }, changes, ignoresPrice: true });
  }
}

/** For one run, the price is part of a history's key, so a teaser gives an id a second current version. */
async function keyByPrice(model, world) {
  const { nights } = model;
  const journal = nights.journalFor(world.shops.shop.today);
  const { extra, hasFeed } = nights.terms;
  if (nights.table.writeMode !== 'history' || extra !== 'teasers' || hasFeed || journal.isOpen) return;
  await perform(model, world, journal, { command: { name: 'run', start: 'auto' }, isKeyedByPrice: true });
}

async function perform(model, world, journal, drawn, otherCommand = () => {}) {
  const { nights } = model;
  const catalogue = world.shops.shop;
  catalogue.today += 1;
  for (const { name, ...details } of drawn.changes ?? []) {
    if (name in EDITS) Object.assign(nights.code, EDITS[name](nights.code));
    else catalogue[name](details);
    if (name === 'ruleOrder') world.editSpider();
  }
  const call = callOf(nights, catalogue, journal, drawn);
  // Otherwise most such runs would have no page to read.
  if (call.reading.since && !call.replayed)
    catalogue.setPrice({ pick: catalogue.today, price: 1 + (catalogue.today % 3) });
  breakPages(nights, catalogue, drawn.mishap ?? {});
  const seen = await world.perform(call);
  catalogue.faults.clear();
  const other = otherCommand();
  await other;
  model.exits.push(`night's ${call.command.name} ${seen.exit}`);
  nights.judge(journal, call, { ...seen, wasOverlapped: other !== undefined });
}

function breakPages(nights, catalogue, { outage, isIndexDown, weakSpot }) {
  if (outage !== undefined) catalogue.breakPage(outage, 503);
  if (isIndexDown) catalogue.faults.set(INDEX, 503);
  if (weakSpot !== undefined) catalogue.breakPage(weakSpot, weaknessOf(nights));
}

/** A spider with items in `start()` is stopped there instead. Only a table with a key of its own refuses a blank one. */
function weaknessOf({ terms: { extra, hasFeed }, table }) {
  if (extra === 'start-items') return undefined;
  // A file that a retry downloads does not pass the later stages, so its stock would never reach the note.
  if (extra?.endsWith('stage') && extra !== 'files stage') return 'no stock';
  const refusesBlankKeys = ['upsert', 'history'].includes(table.writeMode) && !table.mergeKey;
  return refusesBlankKeys && !hasFeed ? 'blank key' : 503;
}

function callOf({ terms, code }, { today }, journal, drawn) {
  const {
    command,
    mishap = {},
    isNarrowed,
    hasWiderKey,
    ignoresPrice,
    isKeyedByPrice,
    sizedId,
    replayed,
    onRequest,
  } = drawn;
  const { kind, extra, ticketIn, isArchived } = terms;
  const { killAt, interruptAt } = mishap;
  // A run keeps its fields, and after a kill nobody outside can tell which run goes on.
  const keepsCode = journal.isOpen || killAt !== undefined || ['retry', 'publish'].includes(command.name);
  const { rate, language, isInTwin } = (keepsCode && journal.last?.code) || code;
  // The order of the rules is that of the pages, which the model takes from the archived run.
  const { areRulesSwapped } = replayed?.code ?? code;
  const since = replayed ? replayed.code.since : (kind === 'sitemap' && isNarrowed && dateOf(today)) || undefined;
  const stage = extra?.endsWith('stage') ? STOCK_STAGE : extra === 'dedupe' && 'dedupe';
  return {
    ...{ spider: 'shop', job: journal.job, isOnOtherDisk: journal.isOnOtherDisk, terms, isArchived },
    ...{ command, replayed, killAt, interruptAt, onRequest, isInTwin },
    hasNewFeed: drawn.hasNewFeed,
    stopsInStart: mishap.weakSpot !== undefined,
    reading: {
      areRulesSwapped,
      kind,
      extra,
      ticketIn,
      today,
      rate,
      language,
      isInTwin,
      since,
      hasWiderKey,
      sizedId,
      ignoresPrice,
      isKeyedByPrice,
    },
    settings: {
      DEFAULT_REQUEST_HEADERS: { 'accept-language': language },
      ITEM_PIPELINES: stage ? { [stage]: 1 } : {},
      ...(extra === 'files stage' && { ITEM_PIPELINES: { files: 0, [stage]: 1 }, FILES_EXPIRES: 0 }),
      ...(ignoresPrice && { HISTORY_IGNORE: ['price'] }),
      ...(isKeyedByPrice && { ITEM_KEY: ['id', 'price'] }),
      ...(hasWiderKey && { ITEM_KEY: ['id', 'size'] }),
    },
  };
}
