import type { ResponseMeta } from '../../fetch/response-meta.ts';
import type { PreparedRequest, Problem } from '../../fetch/transport.ts';
import type { Rows } from '../../item/rows.ts';
import type { RequestData } from '../../spider/request-data.ts';
import type { StateChange } from '../../spider/state.ts';
import type { PageCopy } from './page-copy.ts';

/** The input of an attempt: a hop to fetch, or a failure for which only the errback is left to run. */
export type Task = (
  | { readonly request: RequestData; readonly prepared: PreparedRequest; readonly expects304: boolean }
  | { readonly request: RequestData; readonly problem: Problem }
) & {
  /** It is suspected of crashing workers, so it gets one to itself. */
  readonly runsAlone?: boolean;
  /** Its outcome is to have the page that the callback got. */
  readonly copiesPage?: boolean;
};

/** What a callback yielded, or a part of it. */
export interface Yield {
  readonly items: Rows;
  readonly requests: RequestData[];
  /** Items that are not data, each as far as it can be shown. */
  readonly unfit: { readonly shown: string; readonly reason: string }[];
}

export type AttemptResult =
  /** `output` follows the parts that were spilled. `readsHeaders` if it may depend on more of the response than its body. */
  | { readonly kind: 'parsed'; readonly output: Yield; readonly closeReason?: string; readonly readsHeaders?: boolean }
  /** `output` is the errback's. Without it, spilled parts do not count. */
  | { readonly kind: 'failed'; readonly problem: Problem; readonly output?: Yield; readonly closeReason?: string }
  | { readonly kind: 'retry' | 'restart'; readonly problem: Problem }
  | { readonly kind: 'redirected'; readonly location: string }
  | { readonly kind: 'unchanged' }
  | { readonly kind: 'logged-out' }
  /** `output` is the errback's. `wasSent` if the spider wanted the page, and a middleware disliked the answer. */
  | {
      readonly kind: 'ignored';
      readonly message: string;
      readonly wasSent?: boolean;
      readonly output?: Yield;
      readonly closeReason?: string;
    }
  /** A middleware gave another request in this one's place. */
  | { readonly kind: 'replaced'; readonly request: RequestData }
  /** Its worker went away. `crash` says how, if this attempt may have been the cause. */
  | { readonly kind: 'lost'; readonly crash?: string }
  /** Something that only the user can fix, such as a missing browser. It ends the run. */
  | { readonly kind: 'unusable'; readonly message: string };

/** The result of an attempt, as plain data. */
export type Outcome = AttemptResult & {
  readonly responseMeta?: ResponseMeta;
  readonly page?: PageCopy;
  readonly stateChanges?: readonly StateChange[];
  readonly readsState?: boolean;
};

/** Hands a part of a large output to the coordinator before the attempt has finished. */
export type Spill = (part: Yield) => Promise<void>;

/** Somewhere attempts run: this thread, worker threads or other machines. */
export interface Attempts {
  run(task: Task, spill: Spill): Promise<Outcome>;
  close(): Promise<void>;
}
