import { getHashes } from 'node:crypto';
import { unescape as percentDecode } from 'node:querystring';
import { Request, type SaveOptions, type Session, type Spider, UsageError } from 'crawlpipe';
import { GRANULE_EXTENSION } from './local-granules.ts';

const CMR_URL = 'https://cmr.earthdata.nasa.gov';
const SHORT_NAME = 'OMPS_NPP_NMSO2_PCA_L2';
const PAGE_SIZE = 2000;
const DAY_OR_TIME = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/;

export interface Granule {
  readonly url: string;
  readonly name: string;
  readonly checksum?: SaveOptions['checksum'];
}

/** The part of a record in NASA's Unified Metadata Model that says where its files are. */
interface GranuleRecord {
  readonly GranuleUR?: string;
  readonly RelatedUrls?: { URL: string; Type: string }[];
  readonly DataGranule?: {
    ArchiveAndDistributionInformation?: { Name: string; Checksum?: { Algorithm: string; Value: string } }[];
  };
}

/** The search in NASA's Common Metadata Repository that a spider's arguments describe. */
export function searchUrl(args: Spider['args']): string {
  const from = instantOf('from', args.from, '00:00:00.000');
  const to = args.to === undefined ? '' : instantOf('to', args.to, '23:59:59.999');
  if (to !== '' && to < from) throw new UsageError(`-a to=${args.to} is before -a from=${args.from}.`);

  const url = new URL('/search/granules.umm_json', args.cmr_url ?? CMR_URL);
  url.searchParams.set('short_name', args.short_name ?? SHORT_NAME);
  if (args.version !== undefined) url.searchParams.set('version', args.version);
  url.searchParams.set('temporal', `${from},${to}`);
  url.searchParams.set('page_size', String(PAGE_SIZE));
  return url.href;
}

/** Every granule that a search finds, page after page. */
export async function searchGranules(session: Session, url: string, logger: Spider['logger']): Promise<Granule[]> {
  const granules = new Map<string, Granule>();
  for await (const record of recordsOf(session, url)) {
    const found = granulesOf(record);
    if (found.length === 0) logger.warning(`CMR has no link to an HDF5 file for ${record.GranuleUR}.`);
    // A file may be listed at several mirrors.
    for (const granule of found) granules.set(granule.name, granules.get(granule.name) ?? granule);
  }
  if (granules.size === 0) throw new UsageError(`CMR has no granules for ${url}. Check the dates and -a short_name.`);
  return [...granules.values()];
}

async function* recordsOf(session: Session, url: string): AsyncGenerator<GranuleRecord> {
  let headers = {};
  let count = 0;
  while (true) {
    const response = await session.fetch(new Request(url, { headers }));
    if (response.status !== 200) {
      throw new Error(`CMR answered ${response.status} to ${url}: ${response.text.slice(0, 300)}`);
    }
    const { hits, items } = response.json() as { hits: number; items: { umm: GranuleRecord }[] };
    yield* items.map((item) => item.umm);

    count += items.length;
    if (count >= hits) return;
    const cursor = response.headers.get('cmr-search-after');
    if (items.length === 0 || !cursor) throw new Error(`CMR stopped after ${count} of ${hits} granules for ${url}.`);
    headers = { 'cmr-search-after': cursor };
  }
}

function granulesOf(record: GranuleRecord): Granule[] {
  return (record.RelatedUrls ?? [])
    .filter((link) => link.Type === 'GET DATA' && /^https?:/.test(link.URL))
    .map((link) => ({ url: link.URL, name: fileNameOf(link.URL) }))
    .filter(({ name }) => GRANULE_EXTENSION.test(name))
    .map((granule) => ({ ...granule, checksum: checksumOf(record, granule.name) }));
}

function fileNameOf(url: string): string {
  return percentDecode(new URL(url).pathname).replace(/^.*[/\\]/s, '');
}

function checksumOf(record: GranuleRecord, name: string): Granule['checksum'] {
  const files = record.DataGranule?.ArchiveAndDistributionInformation ?? [];
  // A record with one file often calls it "Not provided".
  const checksum = (files.length === 1 ? files[0] : files.find((file) => file.Name === name))?.Checksum;
  const algorithm = checksum?.Algorithm.toLowerCase().replace('-', '') ?? '';
  return checksum && getHashes().includes(algorithm) ? { algorithm, value: checksum.Value } : undefined;
}

function instantOf(argument: string, given: string | undefined, timeOfBareDay: string): string {
  const [, day, time = `T${timeOfBareDay}Z`] = DAY_OR_TIME.exec(given ?? '') ?? [];
  const instant = new Date(`${day}${time}`);
  // Date reads February 30 as a day in March.
  if (day === undefined || Number.isNaN(instant.getTime()) || !new Date(day).toISOString().startsWith(day)) {
    const expected = 'a day such as 2024-09-01 or a time such as 2024-09-01T12:00Z';
    throw new UsageError(`-a ${argument} takes ${expected}, got ${given ?? 'nothing'}.`);
  }
  return instant.toISOString();
}
