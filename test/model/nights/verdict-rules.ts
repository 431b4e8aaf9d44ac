// When a run may be called good, and when it must be. `others` are all the other runs of the sequence.
import { valuesOf, where } from '../rows.ts';

const TELLING_COUNT = 10;
const MAX_BAD_SHARE = 0.05;

export function verdictFaultsOf(verdict) {
  const { run, exit } = verdict;
  if (exit === 3) return isHealthy(verdict) ? ['exit: a healthy run failed'] : [];
  return exit === 0 && !run.isWaived ? [...reasonsToFail(verdict)] : [];
}

function* reasonsToFail({ run, others }) {
  const { pages, yielded, terms } = run;
  if (!run.hasIndex || pages.length < run.wanted.length) yield 'lost: the run passed without visiting every page';
  if (run.replayed) return;
  if (pages.some(({ ticket }) => ticket < run.code.today)) yield 'stale: a link had the ticket of an earlier run';
  if (terms.ticketIn && pages.some(({ ids, ticket }) => ids && !ticket)) yield 'wrong: a link had no ticket';
  if (terms.isLenient) return;

  const requests = 1 + pages.length + (terms.extra?.endsWith('stage') ? yielded.length : 0);
  if (where(pages, 'status', 503).length > requests * MAX_BAD_SHARE) yield 'exit: a run with failed pages passed';
  if (where(yielded, 'id', '').length > yielded.length * MAX_BAD_SHARE) yield 'exit: a run with blank keys passed';

  // A run that leaves pages out may have fewer items, unless it replaces a file. It is no measure for a full one.
  if (run.isNarrowed && !terms.isFeedReplaced) return;
  const ofJob = others.filter((other) => other.journal.day === run.journal.day && !other.replayed);
  const comparable = ofJob.filter((other) => run.isNarrowed || !other.leavesPagesOut);
  // The usual count is one of theirs, so it is at least the lowest.
  const usual = Math.min(...comparable.map(({ leastCount = Infinity }) => leastCount));
  // A run learns of the others from its journal, and from the runs table of its own database.
  const recorded = comparable.filter(({ journal, place }) => journal === run.journal || place === run.place);
  const isKnown = recorded.some(
    ({ status, activeAt, isNarrowed }) => status === 'passed' && activeAt < run.time && (run.isNarrowed || !isNarrowed),
  );
  if (isKnown && usual >= TELLING_COUNT && yielded.length * 2 < usual) {
    yield 'exit: a run passed with less than half of the usual items';
  }
}

/** Whether no check has a reason to fail. */
function isHealthy({ run, others, table }) {
  const { terms } = run;
  const isAlone = !run.replayed && others.every(({ activeAt }) => activeAt <= run.time);
  const hasOtherKey = run.code.hasWiderKey || run.code.isKeyedByPrice;
  if (!isAlone || run.hasMetFault || hasOtherKey || run.pages.length === 0) return false;

  const takesRepeats = table.key && ['upsert', 'history'].includes(table.writeMode);
  if (run.hasChangedStart && !(takesRepeats && (terms.isIncremental || !terms.hasFeed))) return false;
  if (run.leavesPagesOut) return !terms.isFeedReplaced;
  // Each spelling of a replaced table is measured against all its rows.
  if (terms.extra === 'spellings' && table.writeMode === 'replace') return false;
  // No check of a count fails for the loss of so few.
  const { ids } = run;
  const missing = [...valuesOf('id', ...others.map((other) => other.items))].filter((id) => !ids.has(id));
  const most = Math.max(0, ...others.map((other) => other.allowedItems.length));
  return Math.max(missing.length, most - ids.size) <= TELLING_COUNT / 2;
}
