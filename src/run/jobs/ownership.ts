// Decides which of a spider's items in a table are a job's to remove. It reads and changes nothing.
import { DAY_MS } from '../../time.ts';
import type { Claim } from './claims.ts';
import { type JobIdentity, mayFollow } from './job-identity.ts';
import type { KeyHashes } from './key-hashes.ts';

/** A job that has not run for this long no longer protects the items that another has found since. */
const IDLE_MS = 30 * DAY_MS;

export interface Sighting {
  readonly job: JobIdentity;
  /** The run's time, in milliseconds since 1970. */
  readonly at: number;
  /** The hashes of the keys that the run has found, of those that the table has, and of those that the journal knows. */
  readonly found: KeyHashes;
  readonly stored: KeyHashes;
  readonly traced: KeyHashes;
}

/**
 * Whose a missing item is. A `shared` one is this job's, but another job may still have it. One that is `handed over`
 * has been found by another job since this one last ran.
 */
export type Owner = 'this job' | 'shared' | 'handed over' | 'another job' | 'unknown';

export interface Ownership {
  /** The job's own claim, and those of the jobs that it continues. */
  readonly ours: readonly Claim[];
  ownerOf(hash: number): Owner;
}

/** When the last good run began that has since taken this one's place: under a later date, or on another disk. */
export function overtakenAt({ job, at, found }: Sighting, claims: readonly Claim[]): number | undefined {
  const following = claims.filter((claim) => (claim.settledAt ?? 0) > at && mayFollow(claim, job));
  const times = following.filter((claim) => hasMostly(claim, found)).map(({ settledAt = 0 }) => settledAt);
  return times.length > 0 ? Math.max(...times) : undefined;
}

/**
 * A job continues one with an earlier date if they have mostly the same items. Otherwise the date selects the items. That
 * cannot be told from a job that has seen only a few, because `sitemapSince`, a limit or a failure kept it from the rest.
 */
function continuedBy({ job, at, found }: Sighting, claims: readonly Claim[]): Claim[] {
  const earlier = claims.filter((claim) => claim.jobId !== job.jobId && claim.at < at && mayFollow(job, claim));
  const alike = earlier.filter((claim) => hasMostly(claim, found));
  const isDateless = alike.some(({ settledAt }) => settledAt !== undefined);
  return earlier.filter(
    (claim) => alike.includes(claim) || claim.isNarrowed || (isDateless && claim.settledAt === undefined),
  );
}

export function ownershipOf(sighting: Sighting, claims: readonly Claim[]): Ownership {
  const { job, at, found, stored, traced } = sighting;
  const ours = [...claims.filter((claim) => claim.jobId === job.jobId), ...continuedBy(sighting, claims)];
  const lastAt = Math.max(0, ...ours.map((claim) => claim.at));
  const isClaimed = (hash: number) => claims.some(({ hashes }) => hashes.has(hash));
  const isOurs = (hash: number) =>
    ours.some(({ hashes }) => hashes.has(hash)) || (traced.has(hash) && (ours.length === 0 || !isClaimed(hash)));

  // A job that crawls a part of what this one does, such as one category of a whole shop, has seen nothing more.
  let covered: KeyHashes | undefined;
  const isPart = ({ hashes }: Claim) => {
    covered ??= stored.filter((hash) => found.has(hash) || isOurs(hash));
    const count = hashes.countAmong(stored);
    return count === hashes.countAmong(covered) && count < covered.size && hashes.countAmong(found) * 2 > count;
  };
  const isActive = (claim: Claim) => claim.at > lastAt || at - claim.at < IDLE_MS;
  const others = claims.filter((claim) => !ours.includes(claim) && isActive(claim) && !isPart(claim));

  function ownerOf(hash: number): Owner {
    if (!isOurs(hash)) return isClaimed(hash) ? 'another job' : 'unknown';
    const holders = others.filter(({ hashes }) => hashes.has(hash));
    if (holders.length === 0) return 'this job';
    return holders.some((claim) => claim.at > lastAt) ? 'handed over' : 'shared';
  }
  return { ours, ownerOf };
}

/** Whether most items of the smaller of two lists are in the other too. */
export function areMostlyShared(shared: number, firstCount: number, secondCount: number): boolean {
  return shared * 2 > Math.min(firstCount, secondCount);
}

function hasMostly({ hashes }: Claim, found: KeyHashes): boolean {
  return areMostlyShared(hashes.countAmong(found), hashes.size, found.size);
}
