// Draws sequences, plays them against the engine and the model, and shrinks the first that fails.
import fc from 'fast-check';
import { commandsOf, termsOf } from './commands.ts';
import { ENGINES, newScope, ONLY_IN } from './databases.ts';
import { flag } from './drawing.ts';
import { PLAIN_MODES, REMOVING_MODES } from './features.ts';
import { JobsModel } from './job-rules.ts';
import { jobSequenceOf } from './job-steps.ts';
import { Fault, SpiderModel } from './model.ts';
import { Catalogue } from './nights/catalogue.ts';
import { NightsModel } from './nights/model.ts';
import { nightSequenceOf } from './nights/terms.ts';
import { startServer } from './server.ts';
import { Shop } from './shop.ts';
import { World } from './world.ts';

/** Gives how many sequences were played, how their commands ended and, if one failed, a `failure` to print. */
export async function playSequences(options) {
  const { sequences, seed, features, engine = 'sqlite', path, shrinkSecs = 60, onProgress = () => {} } = options;
  const scope = newScope();
  const openDatabase = await ENGINES[engine](scope);
  const server = await startServer();
  const exits = {};
  let played = 0;
  let failedAt;

  async function play({ site, terms, commands }) {
    if (failedAt !== undefined && Date.now() - failedAt > shrinkSecs * 1000) return;
    const spiders = { shop: new SpiderModel('shop', terms), rival: new SpiderModel('rival', terms) };
    const model = { spiders, jobs: new JobsModel(terms), nights: new NightsModel(terms), exits: [] };
    const world = new World(server, site, shopsOf(site));
    try {
      await world.connect(openDatabase);
      await fc.asyncModelRun(() => ({ model, real: world }), commands);
    } catch (error) {
      failedAt ??= Date.now();
      error.exits = model.exits;
      throw error;
    } finally {
      await world.close();
    }
    if (failedAt !== undefined) return;
    for (const exit of model.exits) exits[exit] = (exits[exit] ?? 0) + 1;
    onProgress(++played);
  }

  try {
    const possible = new Set([...features].filter((name) => ONLY_IN[name]?.includes(engine) ?? true));
    const property = fc.asyncProperty(sequenceOf(possible), play);
    const result = await fc.check(property, { numRuns: sequences, seed, path, unbiased: true });
    return { played, exits, failure: result.failed ? describeFailure(result) : undefined };
  } finally {
    server.close();
    await scope.close();
  }
}

function shopsOf(site) {
  if (site.isCatalogue) return { shop: new Catalogue(site) };
  return { shop: new Shop('shop', site), rival: new Shop('rival', { ...site, size: 2 }) };
}

function sequenceOf(features) {
  const keepingTo = (modes) =>
    new Set(
      [...features].filter((name) => modes.includes(name) || ![...PLAIN_MODES, ...REMOVING_MODES].includes(name)),
    );
  const families = [PLAIN_MODES, ...REMOVING_MODES.map((mode) => [mode])];
  const weighted = families.map((modes) => ({ modes, weight: modes.filter((mode) => features.has(mode)).length }));
  const chosen = weighted.filter(({ weight }) => weight > 0);
  const ofSpiders = chosen.map(({ modes, weight }) => ({ weight, arbitrary: sequenceIn(keepingTo(modes)) }));
  const deleting = ['replace', ...REMOVING_MODES].filter((mode) => features.has(mode));
  const ofJobs =
    features.has('jobs') && deleting.length > 0 ? [{ weight: 1, arbitrary: jobSequenceOf(features, deleting) }] : [];
  const ofNights = features.has('nights') ? [{ weight: 5, arbitrary: nightSequenceOf(features) }] : [];
  return fc.oneof(...(features.has('spiders') ? ofSpiders : []), ...ofJobs, ...ofNights);
}

function sequenceIn(features) {
  const without = (feature) => new Set([...features].filter((name) => name !== feature));
  const layouts = [
    [true, 2, without('foreign-keys'), ['products']],
    [features.has('tables'), 2, without('foreign-keys'), ['products', 'offers', 'listings']],
    // A dropped table would come back without its foreign key.
    [features.has('foreign-keys'), 1, without('drops'), ['offers', 'products']],
  ];
  const possible = layouts.filter(([isOn]) => isOn);
  return fc.oneof(...possible.map(([, weight, ...layout]) => ({ weight, arbitrary: sequenceWith(...layout) })));
}

function sequenceWith(features, tables) {
  return fc.record({
    commands: commandsOf(features, tables),
    terms: termsOf(features, tables),
    site: fc.record({
      tables: fc.constant(tables),
      hasForeignKey: fc.constant(features.has('foreign-keys')),
      // The checks treat counts from ten up differently.
      size: fc.constantFrom(2, 3, 3, 4, 4, 5, 12),
      hasStartItems: features.has('start-items') ? fc.boolean() : fc.constant(false),
      hasStore: flag(features.has('store'), 6),
      etags: fc.constantFrom('all', 'products', 'none'),
    }),
  });
}

function describeFailure({ counterexample: [{ site, terms, commands }], errorInstance, seed, counterexamplePath }) {
  const steps = String(commands).replace(/\s*\/\*.*\*\/$/, '');
  return [
    errorInstance instanceof Fault ? errorInstance.message : errorInstance.stack,
    `site:  ${JSON.stringify(site)}`,
    `terms: ${JSON.stringify(terms)}`,
    `steps: ${steps}`,
    `exits: ${errorInstance.exits.join(', ')}`,
    `again: --seed ${seed} --path ${counterexamplePath.split(':')[0]}, with the same features`,
  ].join('\n');
}
