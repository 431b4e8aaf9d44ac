import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Receipt } from '../../fetch/receipt.ts';
import type { Problem } from '../../fetch/transport.ts';
import type { Entry, Fate } from '../../journal/frontier.ts';
import type { Journal } from '../../journal/journal.ts';
import type { Spills } from '../../journal/spills.ts';
import type { KnownPage } from '../../journal/versions.ts';
import type { Chain } from '../../pipeline/chain.ts';
import { Harvest } from '../../pipeline/harvest.ts';
import type { StateChange } from '../../spider/state.ts';
import type { Yield } from '../attempt/outcome.ts';
import { Draft, type SharedState } from '../attempt/shared-state.ts';
import type { Shipment } from '../run/shipment.ts';
import type { Tally } from '../stats/tally.ts';
import type { Intake } from './intake.ts';
import type { PageMemory } from './page-memory.ts';

export interface CommitterParts {
  readonly journal: Journal;
  readonly chain: Chain;
  readonly intake: Intake;
  readonly shipment: Shipment;
  readonly tally: Tally;
  readonly memory: PageMemory | undefined;
  readonly state: SharedState | undefined;
  /** Ends the crawl, when a stage asks for it. */
  close(reason: string): void;
}

/** A finished attempt whose output counts. */
export interface Result {
  readonly output: Yield;
  readonly hasSpilled: boolean;
  readonly receipt: Receipt | undefined;
  /** Set when the output is the errback's of a failed request. */
  readonly problem?: Problem;
  /** A middleware's message, when the output is the errback's of a request that it ignored. */
  readonly ignoredFor?: string;
  readonly stateChanges: readonly StateChange[] | undefined;
}

/** Stages add their own writes to the draft. */
type Pending = Result & { readonly draft: Draft | undefined };

/** The commit rule: one synchronous step marks a request done, adds its children, and stores its rows and state. */
export class Committer {
  readonly spills: Spills<Yield>;
  readonly #parts: CommitterParts;

  constructor(parts: CommitterParts) {
    this.#parts = parts;
    this.spills = parts.journal.spills();
  }

  /** Passes the items through the chain, then commits. It gives a promise only when it has to wait. */
  commit(entry: Entry, result: Result): undefined | Promise<void> {
    const harvest = new Harvest(entry.id, entry.hop.url);
    const pending = { ...result, draft: result.stateChanges && new Draft(result.stateChanges) };
    if (result.hasSpilled) return this.#commitSpilled(entry, pending, harvest);
    const processing = this.#process(result.output, harvest, pending.draft);
    if (processing !== undefined) return processing.then(() => this.#finish(entry, pending, harvest, true));
    this.#finish(entry, pending, harvest, true);
    return undefined;
  }

  unchanged(entry: Entry, page: KnownPage): void {
    const { intake, memory, tally } = this.#parts;
    for (const request of page.requests) intake.addChild({ ...request, depth: (entry.hop.depth ?? 0) + 1 }, entry.id);
    memory?.keep(entry, page);
    tally.counters.inc('incremental/unchanged_pages');
    tally.counters.inc('incremental/unchanged', page.itemCount);
    tally.counters.inc('incremental/unparsed_items', page.itemCount);
    this.#succeed(entry, { reason: 'unchanged', status: 304 });
  }

  /** `items` counts what its errback has yielded. */
  fail({ id, request, hop }: Entry, problem: Problem, items?: number): void {
    const { reason, message, status } = problem;
    this.#parts.journal.frontier.finish(id, 'failed', { reason, message, status, items, landedAt: landingOf(hop) });
    this.#parts.tally.failed(request, problem);
  }

  skip({ id, request, hop }: Entry, reason: string, message?: string): void {
    this.#parts.journal.frontier.finish(id, 'skipped', { reason, message, landedAt: landingOf(hop) });
    this.#parts.tally.skipped(request.url, reason);
  }

  async #commitSpilled(entry: Entry, result: Pending, harvest: Harvest): Promise<void> {
    const { intake, shipment } = this.#parts;
    let hasRequests = false;
    this.spills.add(entry.id, result.output);
    for (const part of this.spills.of(entry.id)) {
      await this.#process(part, harvest, result.draft);
      shipment.stage(harvest);
      hasRequests ||= part.requests.length > 0;
      await nextTurn();
    }
    for (const part of hasRequests ? this.spills.of(entry.id) : []) {
      for (const request of part.requests) intake.addChild(request, entry.id);
    }
    this.spills.discard(entry.id);
    shipment.release(entry.id);
    this.#finish(entry, { ...result, output: { items: [], requests: [], unfit: [] } }, harvest, !hasRequests);
  }

  #process({ items, unfit }: Yield, harvest: Harvest, draft: Draft | undefined): undefined | Promise<undefined> {
    const { chain, state } = this.#parts;
    harvest.counters.inc('items/total', items.length + unfit.length);
    for (const { shown, reason } of unfit) harvest.reject({ shown }, 'the spider', reason);
    if (draft === undefined) return chain.process(items, harvest);
    return state?.within(draft, () => chain.process(items, harvest));
  }

  #finish(entry: Entry, result: Pending, harvest: Harvest, knowsRequests: boolean): void {
    const { output, receipt, problem, ignoredFor, draft } = result;
    const { intake, shipment, tally, memory, state } = this.#parts;
    if (draft !== undefined) state?.commit(draft);
    for (const request of output.requests) intake.addChild(request, entry.id);
    shipment.store(harvest);
    tally.harvested(harvest);
    if (harvest.closeReason !== undefined) this.#parts.close(harvest.closeReason);
    // The promises that waited for this page still point to the list, and V8 would keep its items as long as it keeps them.
    if (Array.isArray(output.items)) output.items.length = 0;
    if ((problem ?? ignoredFor) !== undefined && harvest.keys.length > 0) memory?.forget(entry);
    if (problem !== undefined) {
      this.fail(entry, problem, harvest.counters.get('items/total'));
    } else if (ignoredFor !== undefined) {
      this.skip(entry, 'ignored', ignoredFor);
    } else {
      memory?.remember(entry, receipt, harvest, knowsRequests ? output.requests : undefined);
      this.#succeed(entry, { status: receipt?.status, items: harvest.counters.get('items/total') });
    }
  }

  #succeed({ id, hop }: Entry, fate: Fate): void {
    this.#parts.journal.frontier.finish(id, 'ok', { ...fate, landedAt: landingOf(hop) });
    this.#parts.tally.succeeded();
  }
}

function landingOf({ url, redirects }: Entry['hop']): string | undefined {
  return redirects === undefined ? undefined : url;
}
