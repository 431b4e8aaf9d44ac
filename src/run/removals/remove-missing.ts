// Takes the items that are gone to the tables that keep history, mark removed rows or delete them.

import type { Withheld } from '../../delivery/delivery-counts.ts';
import type { Output } from '../../delivery/output.ts';
import { tableIdOf } from '../../delivery/sink.ts';
import { KeyLog } from '../../incremental/key-log.ts';
import type { Row } from '../../item/item.ts';
import { takesRemovals } from '../../project/tables.ts';
import { Claims, type NextClaim } from '../jobs/claims.ts';
import { KeyHashes, keyHashOf } from '../jobs/key-hashes.ts';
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
  const isCutShort = limitOf(record.state) !== undefined;
  const outputs = run.outputs.all.flatMap(([, output]) => (takesRemovals(output.target) ? output : []));

  // A row goes before the one that it refers to.
  for (const output of outputs.toSorted((first, second) => second.depth - first.depth)) {
    const { counts, target } = output;
    const missing = store.get(tableIdOf(output));
    const writer = run.delivery.writerOf(output.sink);
    if (missing === undefined || writer === undefined) continue;
    counts.withheld = withheldOf(missing, doubt, isCutShort);
    if (doubt !== undefined) continue;

    let removed = 0;
    const referred: Row[] = [];
    if (missing.gone.length > 0) {
      incremental.doubtRemoved(output, missing.gone, target.key);
      const onRefused = mayBeReferredTo(output, outputs) ? (key: Row) => referred.push(key) : undefined;
      removed = await writer.remove(output, missing.gone, at, onRefused);
      if (run.isUndelivered) return;
    }
    const { destination } = writer.sink;
    const claim = missing.claim && stillClaiming(missing.claim, referred);
    if (claim !== undefined && parts.plan.writes) {
      await writer.attempt(() => new Claims(destination, target, record, parts.runsTable.identity).save(claim));
      if (run.isUndelivered) return;
    }
    counts.removed = (counts.removed ?? 0) + removed;
    const left = { ...missing, gone: [], referred: (missing.referred ?? 0) + referred.length, claim: undefined };
    counts.withheld = withheldOf(left, doubt, isCutShort);
    store.set(tableIdOf(output), left);
    new SettledTime(journal, destination, output).advance(at.getTime());
  }

  // What an earlier night lacks may have been added since.
  if (doubt !== undefined || record.state.terms.replays) return;
  new KeyLog(journal.connection).keepOnly(outputs, record.number);
  if (outputs.length > 0 && !record.state.terms.isIncremental) evidenceOf(record, parts).forgetGonePages();
}

/** Each table has its own evidence, so another one may have had to keep a row that refers to a removed item. */
function mayBeReferredTo({ sink, depth, target }: Output, outputs: readonly Output[]): boolean {
  const deleting = outputs.filter((other) => other.sink === sink && other.target.onRemoved === 'delete');
  return target.onRemoved === 'delete' && deleting.some((other) => other.depth > depth);
}

/** The rows that have stayed are left for the job's next run to remove. */
function stillClaiming(claim: NextClaim, keys: readonly Row[]): NextClaim {
  if (keys.length === 0) return claim;
  const hashes = KeyHashes.fromBytes(claim.hashes).union(new KeyHashes(keys.map(keyHashOf)));
  return { ...claim, hashes: hashes.toBytes() };
}

function withheldOf(
  { gone, behindGaps, untraced, ofOtherJobs = 0, referred = 0 }: MissingItems,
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
    { count: referred, reason: 'rows of another table still refer to them' },
  ];
  return all.filter(({ count }) => count > 0);
}
