import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Delivery } from '../delivery/delivery.ts';
import type { ResponseMeta } from '../fetch/response-meta.ts';
import type { Problem } from '../fetch/transport.ts';
import type { KeyRecorder } from '../incremental/key-recorder.ts';
import { holdsCredential, type KnownPage, type PageMemory } from '../incremental/page-memory.ts';
import { forgetPage, isKnownPage } from '../incremental/ways.ts';
import type { Entry, RequestResult } from '../journal/frontier.ts';
import type { Journal } from '../journal/journal.ts';
import type { RoutedRows } from '../journal/outbox.ts';
import type { Spills } from '../journal/spills.ts';
import type { Mask } from '../log/secrets.ts';
import { areBlank, GAVE_BLANKS } from '../pipeline/blank-items.ts';
import type { Chain } from '../pipeline/chain.ts';
import { holdsMask } from '../pipeline/masked-items.ts';
import { PipelineResult } from '../pipeline/pipeline-result.ts';
import type { Tables } from '../project/tables.ts';
import type { RequestData } from '../spider/request-data.ts';
import { Draft, type SharedState } from '../state/shared-state.ts';
import { isNotFound } from '../stats/gaps.ts';
import { takeRows } from '../stats/item-events.ts';
import type { StatsCollector } from '../stats/stats-collector.ts';
import type { Outcome, Yield } from './attempt/outcome.ts';
import type { LateFiles } from './late-files.ts';
import type { RequestFilter } from './request-filter.ts';
import { START_ITEMS } from './start-items.ts';

export interface CommitterParts {
  readonly journal: Journal;
  readonly tables: Tables;
  readonly chain: Chain;
  readonly filter: RequestFilter;
  readonly delivery: Delivery;
  readonly stats: StatsCollector;
  readonly mask: Mask;
  readonly memory: PageMemory | undefined;
  readonly recorder: KeyRecorder | undefined;
  readonly lateFiles: LateFiles | undefined;
  readonly state: SharedState;
  /** Ends the crawl, when a stage asks for it. */
  close(reason: string): void;
}

/** The commit rule: one synchronous step marks a request done, adds its children, and stores its rows and state. */
export class Committer {
  readonly spills: Spills<Yield>;
  readonly #parts: CommitterParts;

  constructor(parts: CommitterParts) {
    this.#parts = parts;
    this.spills = parts.journal.spills();
  }

  /** Passes the items through the chain, then commits. It gives a promise only when it has to wait. */
  commit(entry: Entry, outcome: Outcome, given: Yield, hasSpilled: boolean): undefined | Promise<void> {
    const isRepeat = entry.request.meta?.[GAVE_BLANKS] === true && !hasSpilled && areBlank(given.items);
    const output = isRepeat ? { ...given, items: [] } : given;
    const { responseMeta, stateChanges, readsState } = outcome;
    const result = this.#resultFor(entry, responseMeta);
    // Stages add their own writes to the draft.
    const draft = new Draft(stateChanges, readsState);
    this.#parts.memory?.begin(entry, outcome.kind === 'parsed' ? responseMeta : undefined, result);
    if (hasSpilled) return this.#commitSpilled(entry, outcome, output, result, draft);
    const finish = () => {
      for (const request of output.requests) this.#parts.filter.addChild(request, entry.id);
      this.#finish(entry, outcome, result, draft, output.requests);
      // The promises that waited for this page still point to the list, and V8 would keep its items as long as it keeps them.
      for (const list of Array.isArray(output.items) ? [output.items] : output.items.columns) list.length = 0;
    };
    const processing = this.#process(output, result, draft);
    if (processing !== undefined) return processing.then(finish);
    finish();
    return undefined;
  }

  unchanged(entry: Entry, page: KnownPage): void {
    const { filter, memory, recorder, stats } = this.#parts;
    const result = this.#resultFor(entry, undefined);
    for (const request of page.requests) filter.addChild({ ...request, depth: (entry.hop.depth ?? 0) + 1 }, entry.id);
    memory?.keep(entry, page, result);
    recorder?.save(entry, result);
    stats.processed(result);
    const { items } = result;
    this.#end(entry, 'ok', { reason: 'unchanged', status: 304, items, isEmpty: page.isEmpty || undefined });
    stats.succeeded(entry.request, { isEmpty: page.isEmpty, isUnchanged: true });
  }

  /** `items` counts what its errback has yielded. */
  fail(entry: Entry, problem: Problem, items?: number): void {
    const { reason, message, status } = problem;
    this.#end(entry, 'failed', { reason, message, status, items });
    this.#parts.stats.failed(entry.request, problem);
  }

  skip(entry: Entry, reason: string): void {
    // A redirect to a block page gives as little as a captcha does.
    const isEmpty = entry.hop.redirects !== undefined && (reason === 'duplicate' || reason === 'offsite');
    this.#skip(entry, { reason, isEmpty });
  }

  /** A middleware that throws an answer away may have seen a ban, which says nothing of the page. */
  ignore(
    entry: Entry,
    { message, wasSent = false, responseMeta }: Outcome & { kind: 'ignored' },
    items?: number,
  ): void {
    this.#skip(entry, { reason: 'ignored', message, items, isEmpty: wasSent && !isNotFound(responseMeta?.status) });
  }

  #skip(entry: Entry, result: RequestResult & { reason: string }): void {
    this.#end(entry, 'skipped', { ...result, isEmpty: result.isEmpty || undefined });
    this.#parts.stats.skipped(entry.request, result.reason, result);
  }

  #resultFor({ id, hop }: Entry, response: ResponseMeta | undefined): PipelineResult {
    const { fetchedAt = Date.now(), archived } = response ?? {};
    // A link or a value that a masked page has handed on is masked too.
    const isMasked = archived !== undefined && (archived.isMasked || holdsMask([hop.url, hop.cbKwargs, hop.meta]));
    return new PipelineResult({ id, url: hop.url, fetchedAt, isMasked }, this.#parts.tables);
  }

  async #commitSpilled(
    entry: Entry,
    outcome: Outcome,
    last: Yield,
    result: PipelineResult,
    draft: Draft,
  ): Promise<void> {
    const { id } = entry;
    const { filter, delivery } = this.#parts;
    let hasRequests = false;
    this.spills.add(id, last);
    for (const part of this.spills.of(id)) {
      await this.#process(part, result, draft);
      delivery.stage(id, this.#takeRows(result));
      hasRequests ||= part.requests.length > 0;
      await nextTurn();
    }
    for (const part of hasRequests ? this.spills.of(id) : []) {
      for (const request of part.requests) filter.addChild(request, id);
    }
    this.spills.discard(id);
    delivery.release(id);
    this.#finish(entry, outcome, result, draft, hasRequests ? undefined : []);
  }

  #process({ items, unfit }: Yield, result: PipelineResult, draft: Draft): undefined | Promise<undefined> {
    const { chain, state, stats } = this.#parts;
    result.items += items.length + unfit.length;
    result.isBlank &&= unfit.length === 0 && areBlank(items);
    for (const { shown, reason } of unfit) result.reject({ shown }, 'the spider', reason);
    const outages = stats.stageOutages;
    const processing = chain.hasUserCode
      ? state.within(draft, () => chain.process(items, result))
      : chain.process(items, result);
    return processing?.then(() => {
      result.metOutage ||= stats.stageOutages > outages;
      return undefined;
    });
  }

  /** `requests` is left out when there were too many to keep. */
  #finish(entry: Entry, outcome: Outcome, result: PipelineResult, draft: Draft, requests?: Yield['requests']): void {
    const { journal, delivery, stats, memory, recorder, state, close, mask } = this.#parts;
    const { etag, lastModified, status, stored, setCookies } = outcome.responseMeta ?? {};
    // A stage may have dropped an item only because it could not fetch what the item needs.
    if (result.metOutage && result.hasOwnDrops) {
      result.isWhole = false;
      stats.record.pagesWithDoubtfulDrops = (stats.record.pagesWithDoubtfulDrops ?? 0) + 1;
    }
    const { items, closeReason, isWhole } = result;
    state.commit(draft);
    delivery.store(this.#takeRows(result));
    stats.processed(result);
    if (closeReason !== undefined) close(closeReason);
    // A validator vouches only for the body, and a header such as `Link` may change without it.
    const isOfBody = outcome.kind === 'parsed' && !outcome.readsHeaders && !draft.isShared;
    const isRepeatable = isOfBody && outcome.closeReason === undefined && !stored;
    // A 304 would keep the next run from asking for what a stage has missed.
    const isComplete = !result.lacksFiles && !result.metOutage;
    const mayBeSkipped = memory && isRepeatable && isComplete && requests && (etag ?? lastModified) !== undefined;
    // The page's links may need its cookies, which a 304 does not have to set.
    const needsPage = (request: RequestData) => setCookies !== undefined || holdsCredential(request, mask);
    const isLasting = mayBeSkipped && !requests.some(needsPage);
    const isEmpty = result.isBlank && requests?.length === 0 && !isNotFound(status);
    // A page that has never been read in full may hold any item, so it must not pass for a known detail page.
    const isDoubtful = outcome.kind === 'failed' || !isWhole || (isEmpty && !isLasting);
    const staysUnknown = isDoubtful && (memory ?? recorder) !== undefined && !isKnownPage(journal, entry.request);
    memory?.remember(entry, result, isLasting ? { requests, etag, lastModified } : undefined);
    recorder?.save(entry, result);
    if (staysUnknown) forgetPage(journal, entry.request);

    if (outcome.kind === 'failed') {
      this.fail(entry, outcome.problem, items);
    } else if (outcome.kind === 'ignored') {
      this.ignore(entry, outcome, items);
    } else {
      this.#end(entry, 'ok', { status, items, isEmpty: isEmpty || undefined, isPartial: !isWhole || undefined });
      // Items from start() count as a request only while they wait, or if they are lost.
      if (entry.request.callback === START_ITEMS) stats.record.requests.total -= 1;
      else stats.succeeded(entry.request, { isEmpty, status });
    }
  }

  #takeRows(result: PipelineResult): RoutedRows[] {
    const { stats, mask, lateFiles } = this.#parts;
    const rows = takeRows(result, stats, mask);
    if (result.lacksFiles) lateFiles?.keep(rows);
    return rows;
  }

  #end({ id, hop }: Entry, state: 'ok' | 'failed' | 'skipped', result: RequestResult): void {
    const landedAt = hop.redirects === undefined ? undefined : hop.url;
    const { journal, mask } = this.#parts;
    journal.frontier.finish(id, state, { ...result, message: result.message && mask(result.message), landedAt });
  }
}
