// Takes the items that are gone to the tables that keep history, mark removed rows or delete them.

import type { Withheld } from '../../delivery/delivery-counts.ts';
import { tableIdOf } from '../../delivery/sink.ts';
import { KeyLog } from '../../incremental/key-log.ts';
import { takesRemovals } from '../../project/tables.ts';
import { Claims } from '../jobs/claims.ts';
import type { Run } from '../run.ts';
import { limitOf } from '../state.ts';
import { doubtAbout, evidenceOf, timeOf } from './evidence.ts';
import { MISSING_ITEMS, type MissingItems, type RemovalParts } from './measure-removals.ts';
import { SettledTime } from './settled-time.ts';

const GAP = 'failed, was skipped, gave nothing or had an item rejected';

/** Follows the run's rows. It can be repeated, and stops where a destination fails. */
export async function removeMissing(run: Run, parts: RemovalParts): Promise<void> {
  const { journal, incremental } = parts;
  const { record } = run;
  const store = journal.runStore<MissingItems>(MISSING_ITEMS);
  const doubt = doubtAbout(record);
  const at = timeOf(record);
  const outputs = run.outputs.all.flatMap(([, output]) => (takesRemovals(output.target) ? output : []));

  // A row goes before the one that it refers to.
  for (const output of outputs.toSorted((first, second) => second.depth - first.depth)) {
    const { counts, target } = output;
    const missing = store.get(tableIdOf(output));
    const writer = run.delivery.writerOf(output.sink);
    if (missing === undefined || writer === undefined) continue;
    counts.withheld = withheldOf(missing, doubt, limitOf(record.state) !== undefined);
    if (doubt !== undefined) continue;

    let removed = 0;
    if (missing.gone.length > 0) {
      incremental.doubtRemoved(output, missing.gone, target.key);
      removed = await writer.remove(output, missing.gone, at);
      if (run.isUndelivered) return;
    }
    const { destination } = writer.sink;
    const { claim } = missing;
    if (claim !== undefined && parts.plan.writes) {
      await writer.attempt(() => new Claims(destination, target, record, parts.runsTable.identity).save(claim));
      if (run.isUndelivered) return;
    }
    counts.removed = (counts.removed ?? 0) + removed;
    store.set(tableIdOf(output), { ...missing, gone: [], claim: undefined });
    new SettledTime(journal, destination, output).advance(at.getTime());
  }

  // What an earlier night lacks may have been added since.
  if (doubt !== undefined || record.state.terms.replays) return;
  new KeyLog(journal.connection).keepOnly(outputs, record.number);
  if (outputs.length > 0 && !record.state.terms.isIncremental) evidenceOf(record, parts).forgetGonePages();
}

function withheldOf(
  { gone, behindGaps, untraced, ofOtherJobs = 0 }: MissingItems,
  doubt: string | undefined,
  isCutShort: boolean,
): Withheld[] {
  const byGap = [
    { count: behindGaps, reason: `a page that may have them, or lead to them, ${GAP}` },
    { count: untraced, reason: `it is not known which pages gave them, and some page ${GAP}` },
  ];
  // A limit makes gaps of the pages that it leaves out, and is the better explanation.
  const doubted = gone.length + (isCutShort ? behindGaps + untraced : 0);
  const all = [
    { count: doubt === undefined ? 0 : doubted, reason: doubt ?? '' },
    ...(isCutShort ? [] : byGap),
    { count: ofOtherJobs, reason: 'another job of this spider may have them' },
  ];
  return all.filter(({ count }) => count > 0);
}
