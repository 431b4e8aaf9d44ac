// Sequences in which the two shops are categories of one spider, each crawled by its own jobs into one table.
import fc from 'fast-check';
import { commandsFrom, flag, pick, sometimes } from './drawing.ts';
import { Shop } from './shop.ts';

const category = fc.constantFrom('shop', 'rival');

const STEPS = {
  run: {
    weight: 8,
    draw: (on) => ({ category, killAt: sometimes(on('kills'), 8, fc.integer({ min: 1, max: 14 })) }),
    act: run,
  },
  runBoth: {
    weight: 3,
    act: async (model, world) => {
      for (const category of Object.keys(world.shops)) await run(model, world, { category });
    },
  },
  moveToOther: {
    weight: 2,
    draw: () => ({ category, pick }),
    act: (_, { shops }, { category, pick }) =>
      shops[category].handOver(pick, category === 'shop' ? shops.rival : shops.shop),
  },
  remove: {
    weight: 3,
    draw: () => ({ category, pick }),
    act: (_, { shops }, { category, pick }) => shops[category].remove(pick, 1),
  },
  add: { draw: () => ({ category }), act: (_, { shops }, { category }) => shops[category].add() },
  setPrice: {
    draw: () => ({ category, pick }),
    act: (_, { shops }, { category, pick }) => shops[category].change(pick, { price: 2 }),
  },
  outage: {
    needs: ['errors'],
    draw: () => ({ category, pick }),
    act: async (model, world, { category, pick }) => {
      world.shops[category].breakPage(pick, 503);
      await run(model, world, { category });
      world.shops[category].faults.clear();
    },
  },
  retypeKey: { weight: 2, draw: () => ({ category, pick }), act: retypeKey },
  otherMode: { draw: () => ({ category, writeMode: fc.constantFrom('append', 'upsert', 'replace') }), act: otherMode },
  adHocRun: { weight: 2, draw: () => ({ category }), act: adHocRun },
  lateRepair: {
    needs: ['errors', 'retry', 'publish'],
    weight: 2,
    draw: () => ({ category, pick, name: fc.constantFrom('retry', 'publish') }),
    act: lateRepair,
  },
  saleBeforeRetry: { needs: ['incremental', 'retry'], draw: () => ({ category }), act: saleBeforeRetry },
  heldSale: { needs: ['incremental', 'errors', 'publish'], draw: () => ({ category }), act: heldSale },
  saleOfGroup: { needs: ['incremental', 'merge'], draw: () => ({ category }), act: saleOfGroup },
  removalOnOtherDisk: { needs: ['incremental', 'removals'], draw: () => ({ category, pick }), act: removalOnOtherDisk },
  sampleBeforeResume: {
    needs: ['interrupts', 'limits'],
    draw: () => ({ category }),
    act: sampleBeforeResume,
  },
  lateRetryOfGroup: {
    needs: ['merge', 'errors', 'retry'],
    draw: () => ({ category, waitsForChecks: fc.boolean() }),
    act: lateRetryOfGroup,
  },
  moveWhileKilled: {
    needs: ['kills'],
    weight: 2,
    draw: () => ({ category, pick, killAt: fc.integer({ min: 3, max: 14 }) }),
    act: moveWhileKilled,
  },
  lateRetryOnOtherDisk: { needs: ['errors', 'retry'], draw: () => ({ category }), act: lateRetryOnOtherDisk },
  dropThenRunBoth: { needs: ['incremental', 'drops'], act: dropThenRunBoth },
  restoreThenRunBoth: {
    needs: ['incremental', 'drops'],
    draw: () => ({ category, hasPassingItem: fc.boolean(), isLongAgo: flag(true, 3) }),
    act: restoreThenRunBoth,
  },
  wipeDisk: { needs: ['store'], act: (_, world) => world.wipeDisk() },
  wipeState: { needs: ['wipes'], weight: 2, act: (_, world) => world.wipeState() },
};

/** `modes` are the write modes to choose from. */
export function jobSequenceOf(features, modes) {
  const on = (name) => features.has(name);
  const tables = modes.flatMap((mode) => {
    if (mode === 'replace') return [{ writeMode: mode, key: ['id'] }, { writeMode: mode }];
    return [
      mode === 'history' ? { writeMode: mode, key: ['id'] } : { writeMode: 'upsert', key: ['id'], onRemoved: mode },
    ];
  });
  const drawn = fc.record({
    commands: commandsFrom(STEPS, on),
    table: fc.constantFrom(...tables),
    isRouted: flag(on('tables'), 2),
    hasCodes: flag(true, 3),
    isIncremental: flag(on('incremental'), 3),
    hasDay: fc.boolean(),
    isNamed: flag(true, 3),
    hasPlainJob: flag(true, 4),
    hasSecret: flag(true, 6),
    site: fc.record({
      size: fc.constantFrom(2, 3, 5, 12),
      etags: fc.constantFrom('all', 'none'),
      hasStore: flag(on('store'), 4),
    }),
  });
  return drawn.map(({ commands, table, site, hasDay, isNamed, hasPlainJob, hasSecret, ...choices }) => {
    const { isRouted, hasCodes, isIncremental = false } = table.writeMode === 'replace' ? {} : choices;
    const products = hasCodes ? { ...table, key: ['code'] } : table;
    return {
      commands,
      terms: {
        ...(hasPlainJob ? { hasPlainJob } : { hasDay, isNamed, hasSecret }),
        hasCodes,
        isIncremental,
        checks: { maxRejectedRatio: null },
        tables: { products },
      },
      site: { ...site, hasCodes, tables: [isRouted ? 'offers' : 'products'] },
    };
  });
}

function callOf({ jobs: { terms }, exits }, category) {
  const args = {
    ...(!(terms.hasPlainJob && category === 'shop') && { category }),
    ...(terms.hasDay && { day: String(exits.length) }),
    ...(terms.hasSecret && { api_key: 'of-the-first-account' }),
  };
  const job = { spider: 'shop', args, name: terms.isNamed ? category : undefined };
  return { spider: category, job, terms, command: { name: 'run', start: 'auto' } };
}

async function run(model, world, { category, ...more }) {
  const seen = await world.perform({ ...callOf(model, category), ...more });
  model.exits.push(`job ${seen.exit}`);
  model.jobs.judge(category, seen);
  return seen;
}

/** A third job, or another account, upserts an outlet's item and asks for no removals. Then the category is crawled. */
async function adHocRun(model, world, { category }) {
  const call = callOf(model, category);
  const { writeMode, key } = call.terms.tables.products;
  if (writeMode !== 'upsert') return;
  const shop = world.shops[category];
  world.shops[category] = new Shop('outlet', { ...shop, size: 1 });
  const own = call.terms.hasSecret ? { api_key: 'of-the-second-account' } : { category: 'outlet' };
  const job = { spider: 'shop', args: { ...call.job.args, ...own } };
  const terms = { ...call.terms, tables: { products: { writeMode, key } } };
  model.jobs.noteAdHoc(await world.perform({ ...call, job, terms }));
  world.shops[category] = shop;
  await run(model, world, { category });
}

/** A day's run has a gap, the next day's job passes without one of its items, and only then is the first one retried or published. */
async function lateRepair(model, world, { category, pick, name }) {
  const { hasDay, isNamed } = model.jobs.terms;
  if (!hasDay || isNamed) return;
  const call = callOf(model, category);
  const terms = { ...call.terms, waitsForChecks: true };
  const shop = world.shops[category];
  shop.breakPage(pick, 503);
  const earlier = await run(model, world, { category, terms });
  shop.faults.clear();
  shop.remove(pick + 1, 1);
  const later = await run(model, world, { category });
  if (later.exit !== 0) return;
  model.jobs.judgeLateRepair(await world.perform({ ...call, terms, command: { name, start: 'auto' } }), earlier, later);
}

/** Between an incremental run and its retry, a third job writes a price that is gone by the next run. */
async function saleBeforeRetry(model, world, { category }) {
  const { isIncremental, hasDay } = model.jobs.terms;
  if (!isIncremental || hasDay) return;
  const call = callOf(model, category);
  await run(model, world, { category });
  world.shops[category].change(0, { price: 7 });
  await world.perform({ ...call, job: { spider: 'shop', args: { category: 'sale' } } });
  model.jobs.noteThirdClaim();
  world.shops[category].change(0, { price: 1 });
  await world.perform({ ...call, command: { name: 'retry', start: 'auto' } });
  await run(model, world, { category });
}

/** A third job's price is held back, and lands only after an incremental run has seen that it is gone. */
async function heldSale(model, world, { category }) {
  const { isIncremental, hasDay } = model.jobs.terms;
  if (!isIncremental || hasDay) return;
  const call = callOf(model, category);
  const job = { spider: 'shop', args: { category: 'sale' } };
  const sale = { ...call, job, terms: { ...call.terms, waitsForChecks: true, checks: { minItems: 1000 } } };
  await run(model, world, { category });
  world.shops[category].change(0, { price: 7 });
  await world.perform(sale);
  model.jobs.noteThirdClaim();
  world.shops[category].change(0, { price: 1 });
  await run(model, world, { category });
  model.jobs.noteAdHoc(await world.perform({ ...sale, command: { name: 'publish', start: 'auto' } }));
  await run(model, world, { category });
}

/** Two more jobs write the category by a merge key, and one of them sees a price that is gone by the other's next run. */
async function saleOfGroup(model, world, { category }) {
  const call = callOf(model, category);
  const { writeMode, key } = call.terms.tables.products;
  if (writeMode !== 'upsert') return;
  const terms = { ...call.terms, isIncremental: true, tables: { products: { writeMode, mergeKey: key } } };
  const write = (name, price) => {
    world.shops[category].change(0, { price });
    return world.perform({ ...call, terms, job: { spider: 'shop', args: { groups: name, category } } });
  };
  await run(model, world, { category });
  await write('usual', 1);
  await write('sale', 7);
  const seen = await write('usual', 1);
  model.jobs.judgeThirdJob(seen);
}

/** The job runs once with another journal, and removes an item that then comes back as it was. */
async function removalOnOtherDisk(model, world, { category, pick }) {
  const { isIncremental, hasDay } = model.jobs.terms;
  if (!isIncremental || hasDay) return;
  const call = callOf(model, category);
  await run(model, world, { category });
  world.shops[category].remove(pick, 1);
  model.jobs.noteAdHoc(await world.perform({ ...call, isOnOtherDisk: true }));
  world.shops[category].restore();
  // The first run only notices that the item is missing.
  model.jobs.noteAdHoc(await world.perform(call));
  await run(model, world, { category });
}

/** A third job's first day is interrupted, and resumed only after its second day has fetched a single item. */
async function sampleBeforeResume(model, world, { category }) {
  const call = callOf(model, category);
  if (call.terms.tables.products.writeMode === 'replace') return;
  const args = { category, trial: String(model.exits.length) };
  const onDay = (day) => ({ ...call, job: { spider: 'shop', args: { ...args, day } } });
  await run(model, world, { category });
  for (let pick = 0; pick < 5; pick++) world.shops[category].change(pick, { price: 3 });
  const begun = await world.perform({ ...onDay('1'), interruptAt: 5 });
  await world.perform({ ...onDay('2'), limit: 1 });
  const resumed = await world.perform(onDay('1'));
  model.jobs.judgeThirdJob({ ...resumed, served: new Map([...begun.served, ...resumed.served]) });
  model.jobs.noteThirdClaim();
}

/** A third job has a gap in one group of a merge key, and is retried after its next day has written the whole group. */
async function lateRetryOfGroup(model, world, { category, waitsForChecks }) {
  const call = callOf(model, category);
  const { writeMode } = call.terms.tables.products;
  if (writeMode !== 'upsert') return;
  const shop = world.shops[category];
  const depot = new Shop('depot', { ...shop, size: 3 });
  const tables = { products: { writeMode, mergeKey: ['kind'] } };
  const terms = { tables, isIncremental: false, waitsForChecks, checks: { maxCountDrop: null } };
  const onDay = (day) => ({ ...call, terms, job: { spider: 'depot', args: { day: `${model.exits.length}${day}` } } });
  world.shops[category] = depot;
  depot.breakPage(0, 503);
  await world.perform(onDay('a'));
  depot.faults.clear();
  depot.change(1, { price: 2 });
  const later = await world.perform(onDay('b'));
  const retried = await world.perform({ ...onDay('a'), command: { name: 'retry', start: 'auto' } });
  world.shops[category] = shop;
  model.jobs.judgeLateWrite(later, retried);
}

/** A run is killed, perhaps between measuring its removals and making them, and the other job then finds an item that it has lost. */
async function moveWhileKilled(model, world, { category, pick, killAt }) {
  if (model.jobs.terms.hasDay) return;
  const other = category === 'shop' ? 'rival' : 'shop';
  await run(model, world, { category });
  world.shops[category].handOver(pick, world.shops[other]);
  await run(model, world, { category, killAt });
  await run(model, world, { category: other });
  await run(model, world, { category });
}

/** A run is held back with a passing price, and is retried after the job has passed with another journal. */
async function lateRetryOnOtherDisk(model, world, { category }) {
  const call = callOf(model, category);
  if (call.terms.hasDay || call.terms.tables.products.writeMode !== 'history') return;
  const shop = world.shops[category];
  const held = { ...call, terms: { ...call.terms, waitsForChecks: true } };
  shop.change(0, { price: 1 });
  await run(model, world, { category });
  shop.change(0, { price: 7 });
  shop.breakPage(1, 503);
  await world.perform(held);
  shop.faults.clear();
  shop.change(0, { price: 1 });
  const later = await world.perform({ ...call, terms: { ...call.terms, isIncremental: false }, isOnOtherDisk: true });
  const retried = await world.perform({ ...held, command: { name: 'retry', start: 'auto' } });
  if (later.exit === 0) model.jobs.judgeLateWrite(later, retried);
  else model.jobs.noteAdHoc(retried);
}

/** The table is dropped, and the job that runs second finds it filled by the first. */
async function dropThenRunBoth(model, world) {
  if (!model.jobs.terms.isIncremental) return;
  const categories = Object.keys(world.shops);
  for (const category of categories) await run(model, world, { category });
  for (const table of world.shops.shop.tables) await world.dropTable(table);
  model.jobs.noteAdHoc({ rows: [] });
  for (const category of categories) await run(model, world, { category });
}

/** The table loses a job's new price to a backup, and the other job writes newer rows before that job runs again. */
async function restoreThenRunBoth(model, world, { category, hasPassingItem, isLongAgo }) {
  if (!model.jobs.terms.isIncremental) return;
  async function runWithNewPrice(name) {
    world.shops[name].change(0, { price: 10 + model.exits.length });
    await run(model, world, { category: name });
  }
  await run(model, world, { category });
  const restore = world.backUp(world.shops.shop.tables[0]);
  if (!restore) return;
  await runWithNewPrice(category);
  if (hasPassingItem) {
    world.shops[category].add();
    await run(model, world, { category });
    world.shops[category].remove(-1, 1);
    await run(model, world, { category });
  }
  for (let left = isLongAgo ? 7 : 0; left > 0; left--)
    await run(model, world, { category, settings: { KEEP_RUNS: 5 } });
  restore();
  model.jobs.noteAdHoc({ rows: await world.rows() });
  await runWithNewPrice(category === 'shop' ? 'rival' : 'shop');
  await run(model, world, { category });
}

/** For one run, a key of a column of whole numbers comes as text, which the column refuses. */
async function retypeKey(model, world, { category, pick }) {
  if (!model.jobs.terms.hasCodes) return;
  await run(model, world, { category });
  const rows = await world.rows();
  world.shops[category].retyped = rows[pick % rows.length]?.id;
  await run(model, world, { category });
  world.shops[category].retyped = undefined;
}

/** A history is written in another mode by mistake. If that leaves rows that cannot be delivered, they are set aside. */
async function otherMode(model, world, { category, writeMode }) {
  if (!model.jobs.surelyHasHistory) return;
  const call = callOf(model, category);
  const { key } = call.terms.tables.products;
  const terms = { ...call.terms, isIncremental: false, tables: { products: { writeMode, key } } };
  const seen = await world.perform({ ...call, terms });
  model.jobs.judgeOtherMode(seen);
  if (seen.exit !== 4) return;
  await run(model, world, { category, command: { name: 'run', start: 'set-aside' } });
  world.wipeDisk();
  model.jobs.judgeSetAside(seen, world.setAsideRows());
}
