import type { ResponseMeta } from '../fetch/response-meta.ts';
import { digestOf } from '../item/identity.ts';
import type { Row, Value } from '../item/item.ts';
import { pack, unpack } from '../item/pack.ts';
import { fingerprintOf } from '../journal/fingerprint.ts';
import type { Entry } from '../journal/frontier.ts';
import type { Journal } from '../journal/journal.ts';
import { holdsSecret, type Mask } from '../log/secrets.ts';
import type { Coverage } from '../pipeline/coverage.ts';
import type { ExportFilter } from '../pipeline/export-filter.ts';
import { countsIn } from '../pipeline/item-counts.ts';
import type { PipelineResult } from '../pipeline/pipeline-result.ts';
import { isMarkOf } from '../pipeline/stages/dedupe.ts';
import type { RequestData } from '../spider/request-data.ts';
import { ChangeFilter } from './changes.ts';
import { Findings, type Given, groupKey, pageKey } from './findings.ts';
import type { Routings, Scope } from './scopes.ts';
import { DOUBTFUL, type Versions } from './versions.ts';
import { saveWay } from './ways.ts';

/** Any other header may carry a credential, whatever its name. */
const LASTING_HEADER = /^(?:accept(?:-.+)?|content-type|origin|referer|user-agent|x-requested-with)$/;

/** What a page gave when it was last parsed, so that a 304 can stand for it. */
export interface KnownPage {
  /** The URL that the validators belong to, after redirects. */
  readonly url: string;
  readonly etag?: string;
  readonly lastModified?: string;
  /** A digest of the validators and of all else that the callback's output depends on. */
  readonly state: string;
  readonly requests: readonly RequestData[];
  readonly given: readonly { readonly routing: Row; readonly items: Given['items']; readonly groups: string[] }[];
  readonly coverage: ReadonlyMap<string, Coverage>;
  readonly keys: PipelineResult['keys'];
  /** The marks by which `dedupe` knows its items. */
  readonly marks?: readonly string[];
  readonly isEmpty: boolean;
}

export interface PageMemoryParts {
  readonly journal: Journal;
  readonly versions: Versions;
  readonly routings: Routings;
  readonly limit: ExportFilter;
  /** A digest of the code and the options that make items of a page. */
  readonly code: string;
  /** The spider's plain fields. */
  readonly fields: { readonly digest: string };
  /** False for a replay, whose links and validators are not those of the site as it was last seen. */
  readonly savesPages: boolean;
}

/** Remembers what each page gave. A page is taken as known only while every destination holds what it gave. */
export class PageMemory {
  readonly filter: ExportFilter;
  readonly #parts: PageMemoryParts;
  readonly #findings = new WeakMap<PipelineResult, Findings>();
  #trustsPages = true;

  constructor(parts: PageMemoryParts) {
    this.#parts = parts;
    this.filter = new ChangeFilter({ ...parts, findingsOf: (result) => this.#findings.get(result) as Findings });
  }

  /** What is known of the hop's page, if a conditional request may be made for it. */
  recall(entry: Entry): KnownPage | undefined {
    const { request, hop } = entry;
    const fingerprint = fingerprintOf(request);
    const sql = 'SELECT page FROM pages WHERE fingerprint = ? AND page IS NOT NULL';
    const row = this.#parts.journal.connection.get<{ page: Buffer }>(sql, fingerprint);
    const page = row && unpack<KnownPage>(row.page);
    if (page === undefined || page.state !== this.#stateOf(request, versionOf(request, page))) return undefined;
    if (page.url !== hop.url && request.save === undefined) return undefined;
    if (this.#slotOf(entry) !== fingerprint) return undefined;
    const isHeld = page.given.every((given) => {
      const { scopes, needsAll } = this.#parts.routings.of(given.routing);
      return !needsAll && scopes.every((scope) => this.#holds(scope, fingerprint, page, given, request.dontFilter));
    });
    return isHeld ? page : undefined;
  }

  /** Call it before the response's items enter the chain. An errback's items have no response. */
  begin(entry: Entry, response: ResponseMeta | undefined, result: PipelineResult): void {
    const { id, request } = entry;
    const source = { owner: id, page: fingerprintOf(request), fetchedAt: result.origin.fetchedAt };
    const version = response && versionOf(request, response);
    this.#findings.set(result, new Findings(source, version ? this.#slotOf(entry) : source.page, version));
  }

  /** Without `page`, a 304 must not stand for this output, and the next run fetches the page whole. */
  remember(entry: Entry, result: PipelineResult, page?: Pick<KnownPage, 'requests' | 'etag' | 'lastModified'>): void {
    const { versions } = this.#parts;
    const { source, slot, version, byRouting, marks, isCurrent } = this.#findings.get(result) as Findings;
    const isTrusted = page !== undefined && version !== undefined && isCurrent && result.isWhole && this.#trustsPages;
    const state = this.#stateOf(entry.request, version);
    for (const [{ scopes }, { groups }] of byRouting) {
      for (const { id, writes } of scopes) {
        versions.sight(id, pageKey(slot), isTrusted ? state : DOUBTFUL, source);
        for (const key of writes === 'merge' ? [...groups.keys()].map(groupKey) : []) {
          const isShared = Boolean(versions.latest(id, key)?.isOfThisRun) || versions.isKept(id, key);
          versions.sight(id, key, isShared ? DOUBTFUL : source.page, source);
        }
      }
    }
    if (slot !== source.page) return;
    if (!isTrusted) {
      this.#save(entry, undefined);
      return;
    }

    const given = [...byRouting].map(([{ keys }, { items, groups }]) => ({
      routing: keys,
      items,
      groups: [...groups.keys()],
    }));
    const coverage = new Map([...result.byTable].map(([name, counts]) => [name, counts.coverage]));
    const isEmpty = result.isBlank && page.requests.length === 0;
    this.#save(entry, { ...page, url: entry.hop.url, state, given, coverage, keys: result.keys, marks, isEmpty });
  }

  /** Notes that an unchanged page's items are still there, and counts them in `result`. */
  keep(entry: Entry, page: KnownPage, result: PipelineResult): void {
    const { journal, versions, routings } = this.#parts;
    for (const mark of page.marks ?? []) journal.mark(mark, entry.id);
    const source = { owner: entry.id, page: fingerprintOf(entry.request) };
    for (const { routing, items, groups } of page.given) {
      for (const { id } of routings.of(routing).scopes) {
        for (const [key, digest] of items) versions.keep(id, key, source, digest);
        for (const key of groups.map(groupKey)) {
          versions.keep(id, key, source);
          versions.doubt(id, key);
        }
      }
    }
    for (const [name, coverage] of page.coverage) {
      result.byTable.set(name, { ...countsIn(result.byTable, name), coverage, unchanged: coverage.items });
      result.items += coverage.items;
    }
    result.keys = page.keys;
    result.counters.inc('incremental/unchanged', result.items);
    this.#save(entry, page);
  }

  /** Items depend on more than their own pages, so every page is parsed, in this run and the next. */
  distrust(): void {
    if (this.#trustsPages) this.#parts.journal.connection.exec('UPDATE pages SET page = NULL');
    this.#trustsPages = false;
  }

  /** Whether a table holds a page's rows. Another page may since have overwritten one, or joined one of its groups. */
  #holds(
    { id, writes }: Scope,
    page: string,
    { state, marks = [] }: KnownPage,
    { items, groups }: KnownPage['given'][number],
    isRepeated = false,
  ): boolean {
    const digestAt = (key: string) => this.#parts.versions.latest(id, key)?.digest;
    let digests: Set<string> | undefined;
    let isDeduped: boolean | undefined;
    const hasItem = ([key, digest, isDuplicate]: Given['items'][number]) => {
      const held = this.#parts.versions.latest(id, key);
      if (held?.digest === digest) return true;
      if (writes !== 'append' || isDuplicate || !held?.digest) return false;
      // While another value of the item is still given, the two would be appended in turn in every run. `dedupe` lets
      // only one of them through, if it goes by the key.
      isDeduped ??= marks.some((mark) => isMarkOf(key, mark));
      if (isDeduped) return false;
      digests ??= new Set(items.map((item) => item[1]));
      return held.page !== page || isRepeated || digests.has(held.digest);
    };
    const hasGroups = writes !== 'merge' || groups.every((group) => digestAt(groupKey(group)) === page);
    return digestAt(pageKey(page)) === state && hasGroups && items.every(hasItem);
  }

  /** Requests for one page may get different answers under one validator, so a 304 stands only for the first. */
  #slotOf({ id, request }: Entry): string {
    const page = fingerprintOf(request);
    const repeats = request.dontFilter ? this.#parts.journal.frontier.repeatsBefore(page, id) : 0;
    return repeats === 0 ? page : `${page} ${repeats}`;
  }

  /** Where one URL is asked for several times, its headers and cookies may be all that tells the requests apart. */
  #stateOf({ dontFilter, headers, cookies }: RequestData, version: string | undefined): string {
    const variant = dontFilter && (headers ?? cookies) ? ` ${digestOf([headers ?? null, cookies ?? null])}` : '';
    return `${version} ${this.#parts.code} ${this.#parts.fields.digest}${variant}`;
  }

  #save(entry: Entry, page: KnownPage | undefined): void {
    if (this.#parts.savesPages) saveWay(this.#parts.journal, entry, page && pack(page));
  }
}

/** A credential may have expired by the next run, and only the callback can give the new one. */
export function holdsCredential({ referer: _, ...request }: RequestData, mask: Mask): boolean {
  const hasOwnHeader = Object.keys(request.headers ?? {}).some((name) => !LASTING_HEADER.test(name));
  return hasOwnHeader || (request.cookies ?? request.body) !== undefined || holdsSecret('request', request, mask);
}

export function conditionalRequest(hop: RequestData, { etag, lastModified }: KnownPage): RequestData {
  const headers = { ...hop.headers };
  if (etag !== undefined) headers['if-none-match'] = etag;
  if (lastModified !== undefined) headers['if-modified-since'] = lastModified;
  return { ...hop, headers };
}

/**
 * A listing may hand its detail page a new price, and then an unchanged page gives a changed item. A rendered page's
 * content does not depend on its HTML alone, so it has no version.
 */
function versionOf(request: RequestData, { etag, lastModified }: Pick<KnownPage, 'etag' | 'lastModified'>) {
  const { method, browser, callback, cbKwargs, meta } = request;
  if (method !== undefined || browser !== undefined || (etag ?? lastModified) === undefined) return undefined;
  const context = digestOf(['', callback ?? null, cbKwargs ?? null, meta ?? null] as Value);
  return digestOf([context, etag ?? null, lastModified ?? null]);
}
