// Each job notes in the destination which items of a table it covers, as several jobs of a spider may share that table.
import type { Destination, RunInfo, Target } from '../../delivery/destination.ts';
import { digest, foldName } from '../../delivery/schema/names.ts';
import { millisecondsOf } from '../../destinations/table/stored-values.ts';
import type { Row } from '../../item/item.ts';
import type { StoredRun } from '../history.ts';
import { COUNT, type Found, ownTargetOf, select, TEXT, TIME, usingOwnTable, writeRows } from '../own-tables.ts';
import { SITEMAP_SINCE } from '../state.ts';
import { identityIn, type JobIdentity } from './job-identity.ts';
import { KeyHashes } from './key-hashes.ts';

const CLAIMS_TABLE = '_crawlpipe_jobs';
const TABLE_ID_LENGTH = 32;
/** Every engine takes this many characters in one column. In base64, they are a whole number of hashes. */
const ROW_LENGTH = 3904;

const TARGET = ownTargetOf(['table_id', 'job_id', 'part'], {
  table_id: TEXT,
  job_id: TEXT,
  part: COUNT,
  spider: TEXT,
  table_name: TEXT,
  job: TEXT,
  args: TEXT,
  claimed_at: TIME,
  settled_at: TIME,
  cut_short_by: TEXT,
  key_hashes: TEXT,
});

/** The items of one table that one job covers. */
export interface Claim extends JobIdentity {
  /** The time of its last good run, or before that of its first one, in milliseconds since 1970. */
  readonly at: number;
  /** The time of its last good run that was not cut short, if it has had one. */
  readonly settledAt?: number;
  /** All its runs have left unchanged pages out, so it adds items and can never tell that one is gone. */
  readonly isNarrowed?: boolean;
  readonly hashes: KeyHashes;
}

export interface NextClaim extends Pick<Claim, 'at' | 'settledAt' | 'isNarrowed'> {
  /** As bytes, which the journal can keep. */
  readonly hashes: Buffer;
  /** The ids of the jobs whose claims it takes the place of. */
  readonly continued?: readonly string[];
}

/** The claims on one table of one destination. Every call can be repeated. */
export class Claims {
  readonly #destination: Destination;
  readonly #run: RunInfo;
  /** What all of the job's rows have. The ids are hexadecimal digits, which go into any engine's SQL as they are. */
  readonly #names: Row & { readonly table_id: string; readonly job_id: string };

  constructor(destination: Destination, { route, key }: Target, run: StoredRun, job: JobIdentity) {
    const { dataset = null, table = run.defaultTable } = route;
    this.#destination = destination;
    this.#run = { id: run.id, startedAt: run.startedAt };
    this.#names = {
      table_id: digest(JSON.stringify([run.spider, dataset, foldName(table), key]), TABLE_ID_LENGTH),
      job_id: job.jobId,
      spider: run.spider,
      table_name: table,
      job: job.jobName ?? null,
      args: JSON.stringify(job.args),
    };
  }

  async read(): Promise<Claim[]> {
    const rows = await usingOwnTable(this.#destination, CLAIMS_TABLE, (table) =>
      select(table, `{table_id} = '${this.#names.table_id}'`),
    );
    const partsByJob = new Map<unknown, Found[number][]>();
    for (const row of rows ?? []) {
      if (!partsByJob.has(row.job_id)) partsByJob.set(row.job_id, []);
      partsByJob.get(row.job_id)?.push(row);
    }
    return [...partsByJob.values()].map(claimIn);
  }

  /** Writes the job's claim over its earlier one, and only then deletes what is left of that. */
  async save({ at, settledAt, isNarrowed, hashes, continued = [] }: NextClaim): Promise<void> {
    const { table_id, job_id: jobId } = this.#names;
    const texts = piecesOf(hashes.toString('base64'), ROW_LENGTH);
    const times = { claimed_at: new Date(at), settled_at: settledAt === undefined ? null : new Date(settledAt) };
    const cut_short_by = isNarrowed ? SITEMAP_SINCE : null;
    const rows = texts.map((key_hashes, part) => ({ ...this.#names, part, ...times, cut_short_by, key_hashes }));
    await usingOwnTable(this.#destination, CLAIMS_TABLE, async (table) => {
      if (rows.length > 0) await writeRows(table, { ...TARGET, run: this.#run }, rows);
      const stored = await select(table, `{table_id} = '${table_id}'`, '{job_id}, {part}');
      const keys = stored
        .map((row) => ({ table_id, job_id: String(row.job_id), part: Number(row.part) }))
        .filter(({ job_id, part }) => (job_id === jobId ? part >= rows.length : continued.includes(job_id)));
      if (keys.length > 0)
        await table.remove?.({ ...TARGET, onRemoved: 'delete', run: this.#run, keys, at: new Date() });
    });
  }
}

function claimIn(parts: Found): Claim {
  const latest = (column: string) => parts.reduce((time, row) => Math.max(time, millisecondsOf(row[column])), 0);
  const bytes = Buffer.concat(parts.map((row) => Buffer.from(String(row.key_hashes ?? ''), 'base64')));
  return {
    ...identityIn(parts[0] as Found[number]),
    at: latest('claimed_at'),
    settledAt: latest('settled_at') || undefined,
    isNarrowed: parts.every((row) => row.cut_short_by === SITEMAP_SINCE),
    hashes: KeyHashes.fromBytes(bytes),
  };
}

function piecesOf(text: string, length: number): string[] {
  return Array.from({ length: Math.ceil(text.length / length) }, (_, at) => text.slice(at * length, (at + 1) * length));
}
