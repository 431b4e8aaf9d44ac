// The steps that a sequence draws. To add one, give it a line in `STEPS` and a feature in features.ts.
import fc from 'fast-check';
import { commandsFrom, flag, pick, sometimes } from './drawing.ts';
import { Fault } from './model.ts';
import { HANDLED, LISTING_PAGES } from './shop.ts';

export function termsOf(features, tables) {
  const on = (name) => features.has(name);
  const key = on('settings') ? fc.constantFrom(['id'], ['id'], ['id', 'batch']) : fc.constant(['id']);
  const optionalKey = on('keyless') ? fc.oneof(key, fc.constant(undefined)) : key;
  const modes = {
    append: { writeMode: fc.constant('append'), key: optionalKey },
    upsert: { writeMode: fc.constant('upsert'), key },
    merge: { writeMode: fc.constant('upsert'), key: optionalKey, mergeKey: fc.constant(['batch']) },
    replace: { writeMode: fc.constant('replace'), key: optionalKey },
    history: { writeMode: fc.constant('history'), key: fc.constant(['id']) },
    mark: { writeMode: fc.constant('upsert'), key, onRemoved: fc.constant('mark') },
    delete: { writeMode: fc.constant('upsert'), key, onRemoved: fc.constant('delete') },
  };
  const table = fc.oneof(...Object.keys(modes).flatMap((mode) => (on(mode) ? [fc.record(modes[mode])] : [])));
  return fc
    .record({
      each: fc.tuple(...tables.map(() => table)),
      isDeclared: flag(on('declared'), 2),
      isIncremental: flag(on('incremental'), 2),
      waitsForChecks: flag(on('on-success'), 4),
      hasFeed: flag(on('feed'), 6),
    })
    .map(({ each, ...terms }) => ({
      ...terms,
      isIncremental: terms.isIncremental === true,
      tables: Object.fromEntries(tables.map((name, index) => [name, { ...each[terms.isDeclared ? index : 0] }])),
    }))
    .map((terms) => (on('foreign-keys') ? withForeignKey(terms) : terms));
}

/** Offers refer to products, which must then be upserted by their id. */
function withForeignKey({ tables, ...terms }) {
  const { onRemoved } = tables.products;
  const products = { writeMode: 'upsert', key: ['id'], ...(onRemoved && { onRemoved }) };
  return { ...terms, isDeclared: true, referringTable: 'offers', tables: { ...tables, products } };
}

function stopsOf(on) {
  return {
    killAt: sometimes(on('kills'), 4, fc.integer({ min: 1, max: 14 })),
    interruptAt: sometimes(on('interrupts'), 7, fc.integer({ min: 1, max: 8 })),
    isRival: flag(on('rival'), 6),
  };
}

function runOf(on) {
  return {
    ...stopsOf(on),
    isFresh: flag(on('fresh'), 10),
    isResume: flag(on('kills') || on('interrupts'), 20),
    limit: sometimes(on('limits'), 8, fc.integer({ min: 1, max: 8 })),
    isCached: flag(on('cache'), 5),
    hasWorkers: flag(on('workers'), 400),
  };
}

function outageOf(on) {
  return { ...stopsOf(on), isRival: fc.constant(undefined), pick };
}

const STEPS = {
  run: { weight: 12, draw: runOf, act: run },
  retry: { needs: ['retry'], draw: stopsOf, act: repair('retry') },
  publish: { needs: ['publish'], draw: stopsOf, act: repair('publish') },
  outageThenRetry: { needs: ['retry', 'errors'], draw: outageOf, act: outageThen('retry') },
  outageThenPublish: { needs: ['publish', 'errors'], draw: outageOf, act: outageThen('publish') },
  replay: { needs: ['cache'], draw: stopsOf, act: replay },
  backfill: { needs: ['archive'], draw: () => ({ pick, price: fc.constantFrom(1, 2, 4.99) }), act: backfill },
  dryRunThenRun: { needs: ['dry-runs'], act: dryRunThenRun },

  setPrice: { weight: 4, draw: () => ({ pick, price: fc.constantFrom(1, 2, 4.99) }), act: changeProduct },
  move: { draw: () => ({ pick, page: fc.nat(LISTING_PAGES - 1) }), act: changeProduct },
  setOffers: { needs: ['removals'], draw: () => ({ pick, offers: fc.nat(3) }), act: changeProduct },
  restoreProduct: { needs: ['removals'], act: (_, world) => world.shops.shop.restore() },
  addProduct: { act: (_, world) => world.shops.shop.add() },
  removeProducts: {
    needs: ['removals'],
    weight: 2,
    draw: () => ({ pick, count: fc.constantFrom(1, 1, 2, 8) }),
    act: (_, world, { pick, count }) => world.shops.shop.remove(pick, count),
  },
  breakPage: {
    needs: ['errors'],
    weight: 3,
    draw: () => ({ pick, fault: fc.constantFrom(503, 503, 404) }),
    act: (_, world, { pick, fault }) => world.shops.shop.breakPage(pick, fault),
  },
  handleOutageThenRun: {
    needs: ['errors'],
    draw: () => ({ pick, fault: fc.constantFrom(...Object.keys(HANDLED)) }),
    act: handleOutageThenRun,
  },
  showCaptcha: {
    needs: ['captchas'],
    draw: () => ({ pick }),
    act: (_, world, { pick }) => world.shops.shop.breakPage(pick, 'captcha'),
  },
  fixPages: { weight: 2, act: (_, world) => world.shops.shop.faults.clear() },

  moveThenOutage: { needs: ['errors', 'removals'], draw: () => ({ pick }), act: moveThenOutage },
  removalThenOutage: { needs: ['errors'], draw: () => ({ pick: fc.nat(2) }), act: removalThenOutage },
  returnAfterRun: { needs: ['removals'], draw: outageOf, act: returnAfterRun },

  dropTable: { needs: ['drops'], draw: (_, { tables }) => ({ table: fc.constantFrom(...tables) }), act: dropTable },
  wipeState: { needs: ['wipes'], act: wipeState },
  wipeDisk: { needs: ['store'], act: (_, world) => world.wipeDisk() },
  editSpider: { needs: ['edits'], act: (_, world) => world.editSpider() },
  changeRateBetweenRuns: { needs: ['edits', 'incremental'], act: changeRateBetweenRuns },
  changeSettings: {
    needs: ['settings'],
    weight: 2,
    draw: (_, { features, tables }) => ({ terms: termsOf(features, tables) }),
    act: (model, _, { terms }) => Object.assign(model.spiders.shop, { terms }),
  },
};

export function commandsOf(features, tables) {
  return commandsFrom(STEPS, (name) => features.has(name), { features, tables });
}

async function perform(model, world, spider, call) {
  const seen = await world.perform({ ...call, spider: spider.name });
  const name = call.command.isDryRun ? 'dry run' : call.command.name;
  model.exits.push(`${name} ${seen.exit}`);
  if ([...seen.served.values()].some(({ isUnchanged }) => isUnchanged)) model.exits.push('with a 304');
  if (call.command.isDryRun) spider.expectUntouched(seen.rows, 'a dry run');
  else spider.judge(call, seen);
  // A dry run that goes on with a real run has its id.
  const isBorrowed = call.command.isDryRun && spider.runs.some(({ id }) => id === seen.runId);
  if (!isBorrowed) judgeVerdicts(call, seen, await world.verdictsOf(seen.runId));
  for (const other of Object.values(model.spiders)) {
    if (other !== spider) other.expectUntouched(seen.rows, 'another spider');
  }
  return seen;
}

/** A run that has ended is in the runs table with its verdict, once for each table. A dry run never is. */
function judgeVerdicts({ command }, { exit }, rows) {
  const statuses = { 0: ['passed', 'accepted'], 3: ['failed'] }[exit];
  const isOnce = new Set(rows.map(({ table_name }) => table_name)).size === rows.length;
  const isCurrent = !statuses || (rows.length > 0 && rows.every(({ status }) => statuses.includes(status)));
  if (command.isDryRun ? rows.length === 0 : isOnce && isCurrent) return;
  throw new Fault(`verdict: after the exit ${exit}, the runs table has ${JSON.stringify(rows)}`);
}

function spiderOf(model, { isRival }) {
  return isRival ? model.spiders.rival : model.spiders.shop;
}

function run(model, world, drawn) {
  const spider = spiderOf(model, drawn);
  const start = (drawn.isFresh && 'fresh') || (drawn.isResume && 'resume') || 'auto';
  // Nobody outside can tell whether a killed run kept a live page or went on to read the cached one.
  const isCached = drawn.isCached && !spider.openRuns.some(({ wasUncached }) => wasUncached);
  if (start === 'resume' && spider.runs.some(({ isReplay }) => isReplay)) return;
  return perform(model, world, spider, { ...drawn, isCached, terms: spider.terms, command: { name: 'run', start } });
}

/** As the commands do, a repair takes the settings of the last run. */
function repair(name) {
  return (model, world, drawn) => {
    const spider = spiderOf(model, drawn);
    const { terms = spider.terms, limit } = spider.runs[0] ?? {};
    if (name === 'retry' && spider.runs.some(({ isReplay }) => isReplay)) return;
    return perform(model, world, spider, { ...drawn, terms, limit, command: { name, start: 'auto' } });
  };
}

/** Drawn one by one, a failed run and its repair would seldom follow each other. */
function outageThen(name) {
  return async (model, world, { pick, ...stops }) => {
    world.shops.shop.breakPage(pick, 503);
    await run(model, world, {});
    world.shops.shop.faults.clear();
    await repair(name)(model, world, stops);
  };
}

/** Nor would a product often leave and return with a run in between. */
async function returnAfterRun(model, world, { pick, ...stops }) {
  world.shops.shop.remove(pick, 1);
  await run(model, world, stops);
  world.shops.shop.restore();
}

/** A page that loads, and gives nothing or an item without its key, is no evidence that its items are gone. */
async function handleOutageThenRun(model, world, { pick, fault }) {
  world.shops.shop.breakPage(pick, fault);
  const { exit } = await run(model, world, {});
  if (exit === 3) await repair('publish')(model, world, {});
}

/** Nor would it often move to the very listing that then fails, in a run that is accepted. */
async function moveThenOutage(model, world, { pick }) {
  const { shop } = world.shops;
  const page = LISTING_PAGES - 1;
  await run(model, world, {});
  shop.change(pick, { page });
  shop.faults.set(`/${shop.name}/list/${page}`, 503);
  const { exit } = await run(model, world, {});
  shop.faults.clear();
  if (exit === 3) await repair('publish')(model, world, {});
}

/** Nor would it often leave while another product's page fails, and nothing else changes. */
async function removalThenOutage(model, world, { pick }) {
  await run(model, world, {});
  world.shops.shop.breakPage(pick, 404);
  await handleOutageThenRun(model, world, { pick: pick + 1, fault: 503 });
}

/** Callbacks may read any field of the spider, so no page is taken as unchanged after a field has changed. */
async function changeRateBetweenRuns(model, world) {
  await run(model, world, {});
  if (model.spiders.shop.openRuns.length > 0) return;
  world.rate += 1;
  const { served } = await run(model, world, {});
  const [path] = [...served].find(([, { isUnchanged }]) => isUnchanged) ?? [];
  if (path !== undefined) throw new Fault(`stale: ${path} was not parsed with the new rate`);
}

function replay(model, world, drawn) {
  const spider = spiderOf(model, drawn);
  return perform(model, world, spider, { ...drawn, terms: spider.terms, command: { name: 'replay', start: 'auto' } });
}

/** A night is archived, the shop changes and is crawled again, and then the first night is replayed. */
async function backfill(model, world, change) {
  const spider = model.spiders.shop;
  if (spider.openRuns.length > 0) return;
  const { exit, served, runId } = await run(model, world, { isArchived: true });
  changeProduct(model, world, change);
  const later = await run(model, world, { isArchived: true });
  if (exit === 2) return;
  const archived = new Map([...served].map(([path, page]) => [path, { ...page, isCached: true }]));
  const command = { name: 'replay', start: 'auto', archivedId: runId, followsFailure: later.exit === 3 };
  await perform(model, world, spider, { archived, terms: spider.terms, command });
}

async function dryRunThenRun(model, world) {
  const spider = model.spiders.shop;
  const call = { terms: spider.terms, command: { name: 'run', start: 'auto' } };
  const wouldResume = spider.openRuns.length > 0;
  const dry = await perform(model, world, spider, { ...call, command: { ...call.command, isDryRun: true } });
  const real = await perform(model, world, spider, call);
  if (!wouldResume && dry.exit !== real.exit) {
    throw new Fault(
      `exit: the dry run ended with ${dry.exit}, the run with ${real.exit}: ${dry.reason} ${real.reason}`,
    );
  }
}

function changeProduct(_, world, { pick, ...fields }) {
  for (const shop of Object.values(world.shops)) shop.change(pick, fields);
}

async function dropTable(model, world, { table }) {
  if (!(await world.dropTable(table))) return;
  for (const spider of Object.values(model.spiders)) spider.forgetTable(table);
}

function wipeState(model, world) {
  world.wipeState();
  for (const spider of Object.values(model.spiders)) spider.forgetState();
}
