// What sequences may draw. Leaving features out narrows a search to one kind of fault.

export const PLAIN_MODES = ['append', 'upsert', 'merge', 'replace'];
/** A sequence keeps to one of these, as the other modes are refused a history, and take a marked row for any other. */
export const REMOVING_MODES = ['history', 'mark', 'delete'];

/** The kinds of sequences: spiders with one job each, jobs with items of their own, and the nights of one catalogue. */
export const KINDS = ['spiders', 'jobs', 'nights'];

const FEATURES = [
  ...PLAIN_MODES,
  ...REMOVING_MODES,
  ...['incremental', 'keyless', 'on-success', 'feed', 'tables', 'declared', 'foreign-keys'],
  ...['errors', 'captchas', 'removals', 'kills', 'interrupts', 'retry', 'publish', 'cache', 'limits', 'dry-runs'],
  ...['drops', 'fresh', 'wipes', 'rival', 'settings', 'edits', 'workers', 'start-items', 'archive', 'store'],
  ...['sitemaps', 'rules', 'dedupe', 'teasers', 'stages', 'spellings', 'tickets', 'overlaps', 'disks'],
  ...['files', 'schemas'],
  ...KINDS,
];

export function chooseFeatures({ only, also = [], without = [] } = {}) {
  const unknown = [...(only ?? []), ...also, ...without].find((name) => !FEATURES.includes(name));
  if (unknown) throw new Error(`There is no feature ${unknown}. Choose from: ${FEATURES.join(', ')}.`);
  const chosen = [...(only ?? FEATURES), ...also];
  if (!KINDS.some((kind) => chosen.includes(kind))) chosen.push('spiders');
  return new Set(chosen.filter((name) => !without.includes(name)));
}
