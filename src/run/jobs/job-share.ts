// A job's share of its spider's rows in a table: which missing items it may remove, and which items it claims.
import type { Destination } from '../../delivery/destination.ts';
import type { Output } from '../../delivery/output.ts';
import type { ComparedKeys, MissingItem } from '../../incremental/missing-items.ts';
import { rowsIn } from '../../item/rows.ts';
import type { StoredRun } from '../history.ts';
import type { RunParts } from '../run.ts';
import type { RunsTable } from '../runs-table/runs-table.ts';
import { Claims, type NextClaim } from './claims.ts';
import { type JobIdentity, mayFollow, surelyFollows } from './job-identity.ts';
import { KeyHashes, keyHashOf } from './key-hashes.ts';
import { type Owner, overtakenAt, ownershipOf } from './ownership.ts';

export interface ShareParts extends Pick<RunParts, 'plan'> {
  readonly runsTable: RunsTable;
}

export interface Share {
  ownerOf(item: MissingItem): Owner;
  /** The job has crawled the table before, at least under another date. */
  readonly isKnown: boolean;
  /** What the job claims if the run passes. */
  readonly next?: NextClaim;
}

/** A later run has judged every item, so this one has no share. */
export interface Overtaken {
  readonly overtakenAt: number;
}

/** Call it after the table's keys were read, and before the run's rows leave: a claim then always precedes its rows. */
export async function claimShare(
  output: Output,
  destination: Destination,
  run: StoredRun,
  keys: ComparedKeys,
  { plan, runsTable }: ShareParts,
): Promise<Share | Overtaken> {
  const job = runsTable.identity;
  const table = new Claims(destination, output.target, run, job);
  const claims = await table.read();
  const { current, missing, timeMs: at } = keys;
  const writers = () => runsTable.writersOf(output);
  // A job that keeps the rows of removed items makes no claim, so only the runs table tells of it.
  const areOnlyWriters = async (...jobs: JobIdentity[]) =>
    (await writers())?.every((writer) => jobs.some((one) => surelyFollows(one, writer))) === true;

  // Most spiders have no other job than this, which then needs no claim.
  const isPlain = isPlainJob(job);
  if (isPlain && claims.length === 0 && (missing.every(({ isTraced }) => isTraced) || (await areOnlyWriters(job)))) {
    return { ownerOf: () => 'this job', isKnown: true };
  }

  const hashes = new Float64Array(current.count).map((_, place) => keyHashOf(current.keyAt(place)));
  const stored = new KeyHashes(hashes);
  if (claims.length === 0 && hashes.length > 0) {
    // The job without arguments has not had to claim its items so far, and may still have any of them.
    const plain = (await writers())?.find((writer) => isPlainJob(writer) && !mayFollow(job, writer));
    if (plain !== undefined && (await areOnlyWriters(job, plain))) {
      claims.push({ ...plain, at: at - 1, hashes: stored });
      if (plan.writes)
        await new Claims(destination, output.target, run, plain).save({ at: at - 1, hashes: stored.toBytes() });
    }
  }
  const hashOf = ({ place }: MissingItem) => hashes[place] as number;
  const found = foundIn(keys, hashes);
  const traced = new KeyHashes(missing.filter(({ isTraced }) => isTraced).map(hashOf));
  const sighting = { job, at, found, stored, traced };
  const laterAt = current.count > 0 ? overtakenAt(sighting, claims) : undefined;
  if (laterAt !== undefined) return { overtakenAt: laterAt };
  if (current.count === 0 && plan.writes) {
    // The table has lost what later runs had settled, so each earlier day may be replayed into it again.
    for (const claim of claims.filter(({ settledAt = 0 }) => settledAt > at)) {
      await new Claims(destination, output.target, run, claim).save({ at: claim.at, hashes: claim.hashes.toBytes() });
    }
  }
  const ownership = ownershipOf(sighting, claims);
  const { ours } = ownership;

  async function ownsUnclaimed(): Promise<boolean> {
    const count = missing.filter((item) => ownership.ownerOf(hashOf(item)) === 'unknown').length;
    // So many may well be those of a job that last ran before there was a runs table.
    if (count === 0 || (!isPlain && (count >= found.size || !(await writers())?.length))) return false;
    return areOnlyWriters(job);
  }
  const adopts = await ownsUnclaimed();
  function ownerOf(item: MissingItem): Owner {
    const owner = ownership.ownerOf(hashOf(item));
    return owner === 'unknown' && adopts ? 'this job' : owner;
  }

  const own = ours.find(({ jobId }) => jobId === job.jobId);
  const widened = found.union(ours.length === 0 ? traced : (own?.hashes ?? new KeyHashes()));
  // The time moves on only with a good run, so that measuring again gives the same owners.
  const lastAt = ours.length > 0 ? Math.max(...ours.map((claim) => claim.at)) : at;
  const kept = new KeyHashes(missing.filter((item) => isKept(ownerOf(item), item)).map(hashOf));
  if (plan.writes && widened.size > (own?.hashes.size ?? 0)) {
    const settledAt = current.count > 0 ? own?.settledAt : undefined;
    const isNarrowed = run.state.isNarrowed && (own === undefined || own.isNarrowed);
    await table.save({ at: lastAt, settledAt, isNarrowed, hashes: widened.toBytes() });
  }

  const continued = ours.filter((claim) => claim !== own).map(({ jobId }) => jobId);
  const next = { at, settledAt: at, hashes: found.union(kept).toBytes(), continued };
  return { ownerOf, isKnown: ours.length > 0, next: at >= lastAt ? next : undefined };
}

function isPlainJob({ jobName, args }: JobIdentity): boolean {
  return jobName === undefined && Object.keys(args).length === 0;
}

function isKept(owner: Owner, { status }: MissingItem): boolean {
  if (owner === 'this job' || owner === 'handed over') return status !== 'gone';
  return owner === 'shared';
}

/** A table may spell a key in another way than its item does, and then the table's spelling counts. */
function foundIn({ missing, unstored }: ComparedKeys, hashes: Float64Array): KeyHashes {
  const isMissing = new Uint8Array(hashes.length);
  for (const { place } of missing) isMissing[place] = 1;
  const added = new KeyHashes(unstored.flatMap((keys) => rowsIn(keys).map(keyHashOf)));
  return new KeyHashes(hashes.filter((_, place) => !isMissing[place])).union(added);
}
