import { CloseSpider, IgnoreRequest, UsageError } from '../../errors.ts';
import { discardSaved, isChallenge } from '../../fetch/challenge.ts';
import { refreshTargetOf } from '../../fetch/meta-refresh.ts';
import {
  type Answer,
  mayBeBlockPage,
  mayBeLoginPage,
  type NextStep,
  nextStep,
  type StepRules,
} from '../../fetch/next-step.ts';
import { amendRequest } from '../../fetch/policy/amend-request.ts';
import { type ResponseMeta, responseMetaOf } from '../../fetch/response-meta.ts';
import { responseOf } from '../../fetch/response-of.ts';
import {
  FetchError,
  type PreparedRequest,
  type Problem,
  type RawResponse,
  type Transport,
} from '../../fetch/transport.ts';
import { describeError } from '../../log/describe-error.ts';
import { callbackTimeoutSecsOf } from '../../pipeline/callback-timeout.ts';
import type { Failure } from '../../spider/failure.ts';
import { Request } from '../../spider/request.ts';
import { Response } from '../../spider/response.ts';
import { takeConsulted } from '../../spider/response-headers.ts';
import type { Spider } from '../../spider/spider.ts';
import { isBlockedFor } from './blocked.ts';
import { CallbackTimeout, type Collected, Collector, type CollectorOptions } from './collector.ts';
import { isLoggedOut } from './logged-out.ts';
import type { Middlewares } from './middleware.ts';
import type { AttemptResult, Outcome, Task } from './outcome.ts';
import { copyOf, type PageCopy } from './page-copy.ts';
import { type RequestCodec, withLowerCaseNames } from './request-codec.ts';

export interface AttemptTools {
  readonly spider: Spider;
  readonly codec: RequestCodec;
  readonly transport: Transport;
  readonly middlewares: Middlewares | undefined;
  onCallback?(task: Task): void;
}

type Collecting = Pick<CollectorOptions, 'spill' | 'scope'>;

/** Fetches one hop and runs the callback on it. It touches nothing of the run's state, so it can run anywhere. */
export class Attempt {
  readonly #task: Task;
  readonly #collecting: Collecting;
  readonly #tools: AttemptTools;
  readonly #request: Request;
  #raw: RawResponse | undefined;
  #wasSent = false;
  #responseMeta: ResponseMeta | undefined;
  #page: PageCopy | undefined;

  constructor(task: Task, tools: AttemptTools, collecting: Collecting) {
    this.#task = task;
    this.#collecting = collecting;
    this.#tools = tools;
    this.#request = tools.codec.decode(task.request);
  }

  async run(): Promise<Outcome> {
    const task = this.#task;
    const result = await ('problem' in task
      ? this.#fail(task.problem)
      : this.#fetchAndParse(task.prepared, task.expects304));
    // This attempt and its promises grew old while they waited, and V8 would keep the body until its next full collection.
    if (this.#raw !== undefined) Object.assign(this.#raw, { body: undefined, parsed: undefined });
    if (this.#raw?.close === undefined) return { ...result, page: this.#page, responseMeta: this.#responseMeta };
    const browserCookies = await this.#raw.close({ failed: result.kind === 'failed' });
    return {
      ...result,
      page: this.#page,
      responseMeta: this.#responseMeta && { ...this.#responseMeta, browserCookies },
    };
  }

  /**
   * What waits for the network grows old, and V8 keeps whatever an old object points to until its next full collection.
   * So the response, with its text and tree, is made after the wait and lives in a call of its own.
   */
  async #fetchAndParse(prepared: PreparedRequest, expects304: boolean): Promise<AttemptResult> {
    const { middlewares } = this.#tools;
    let answer: Response | Request;
    try {
      answer = middlewares
        ? await this.#downloadThrough(middlewares, prepared)
        : responseOf(await this.#download(prepared), this.#request, this.#tools.spider.settings);
      if (answer instanceof Request) return this.#replace(answer);
    } catch (error) {
      return this.#afterError(error);
    }
    return this.#parse(answer, expects304);
  }

  async #parse(response: Response, expects304: boolean): Promise<AttemptResult> {
    const { spider } = this.#tools;
    const { status } = response;
    if (status === 304 && expects304) return { kind: 'unchanged' };
    const raw = this.#raw;
    // A middleware may have given another response than the host did.
    const location = status === raw?.status ? this.#responseMeta?.location : undefined;
    const answer = { status, location, refresh: () => raw && refreshTargetOf(raw, response) };
    const name = this.#task.request.callback ?? 'parse';
    try {
      const asksSpider = spider.isBlocked && mayBeBlockPage(this.#request, answer, this.#rules);
      if (this.#isChallenge(response) || (asksSpider && (await isBlockedFor(spider, response)))) {
        return await this.#afterBlock(response);
      }
      let step = this.#stepAfter(answer);
      if (spider.isLoggedOut && mayBeLoginPage(step, status)) {
        step = this.#stepAfter({ ...answer, isLoggedOut: await isLoggedOut(spider, response) });
      }
      if (step.kind !== 'callback') return await this.#take(step, response);
      const message = status < 400 ? raw?.rendered?.incomplete : undefined;
      if (message) return await this.#retryOrFail({ reason: 'incomplete-page', message, transient: true });
      if (this.#task.copiesPage) this.#page = copyOf(response);
      // What was asked of the headers before the callback does not count.
      if (raw) takeConsulted(raw.headers);
      const collected = await this.#call(name, response);
      return { kind: 'parsed', ...collected, readsHeaders: raw && takeConsulted(raw.headers) };
    } catch (error) {
      if (this.#raw?.rendered?.hasCrashed) {
        return this.#retryOrFail({ reason: 'browser-crashed', message: 'The browser died.', transient: true });
      }
      const reason = error instanceof CallbackTimeout ? 'callback-timeout' : 'callback-error';
      return { kind: 'failed', problem: { reason, message: `The callback ${name} failed: ${describeError(error)}` } };
    }
  }

  #isChallenge(response: Response): boolean {
    if (this.#raw && !this.#tools.middlewares) return isChallenge(this.#raw);
    const { url, status, headers, path } = response;
    return isChallenge({ url, status, headers, path, body: path === undefined ? response.body : undefined });
  }

  async #afterBlock(response: Response): Promise<AttemptResult> {
    this.#responseMeta &&= { ...this.#responseMeta, isBlocked: true };
    const step = this.#stepAfter({ status: response.status, isBlocked: true, stored: this.#raw?.stored });
    const result = await this.#take(step, response);
    if (this.#raw) discardSaved(this.#raw);
    return result;
  }

  async #download(prepared: PreparedRequest): Promise<RawResponse> {
    const startedAt = performance.now();
    this.#wasSent = true;
    this.#raw = await this.#tools.transport.fetch(prepared);
    this.#responseMeta = responseMetaOf(this.#raw, performance.now() - startedAt);
    return this.#raw;
  }

  /** Middlewares see the headers that will be sent, and what they change goes into the request. */
  async #downloadThrough(middlewares: Middlewares, prepared: PreparedRequest): Promise<Response | Request> {
    const request = this.#request;
    request.headers = { ...prepared.headers };
    request.cookies = { ...request.cookies };
    const result = await middlewares.around(request, async () => {
      const { method, body, cookies, meta } = request;
      const headers = withLowerCaseNames(request.headers);
      const amended = amendRequest(prepared, this.#task.request, { method, headers, body, cookies, proxy: meta.proxy });
      return responseOf(await this.#download(amended), request, this.#tools.spider.settings);
    });
    if (result instanceof Response) return result.request === request ? result : result.replace({ request });

    // The added headers, such as cookies, are for this hop alone and must not be stored with another request.
    const isOwn = ([name, value]: [string, string]) =>
      prepared.headers[name] !== value || name in (this.#task.request.headers ?? {});
    return result.replace({ headers: Object.fromEntries(Object.entries(result.headers).filter(isOwn)) });
  }

  #replace(request: Request): AttemptResult {
    const { depth, referer, retries, blocks, redirects } = this.#task.request;
    const history = { depth, referer, retries, blocks, redirects };
    return { kind: 'replaced', request: { ...this.#tools.codec.encode(request), ...history } };
  }

  #stepAfter(answer: Answer): NextStep {
    const { retries, blocks } = this.#task.request;
    return nextStep({ meta: this.#request.meta, retries, blocks }, answer, this.#rules);
  }

  get #rules(): StepRules {
    const { settings, handleHttpStatusList: statuses } = this.#tools.spider;
    return { settings, statuses };
  }

  #take(step: NextStep, response?: Response): AttemptResult | Promise<AttemptResult> {
    if (step.kind === 'redirect') return { kind: 'redirected', location: step.location };
    if (step.kind === 'fail') return this.#fail(step.problem, response);
    return step.kind === 'retry' || step.kind === 'restart'
      ? { kind: step.kind, problem: step.problem }
      : { kind: 'logged-out' };
  }

  #afterError(error: unknown): AttemptResult | Promise<AttemptResult> {
    if (error instanceof IgnoreRequest) return this.#ignore(error.message);
    if (error instanceof UsageError) return { kind: 'unusable', message: error.message };
    if (!(error instanceof FetchError)) return this.#fail({ reason: 'error', message: describeError(error) });
    if (error.cause instanceof CloseSpider) {
      return { kind: 'ignored', message: error.cause.message, closeReason: error.cause.message };
    }
    return this.#retryOrFail({ reason: error.reason, message: error.message, transient: error.transient });
  }

  #retryOrFail(problem: Problem): AttemptResult | Promise<AttemptResult> {
    return this.#take(this.#stepAfter({ problem }));
  }

  /** The errback hears of it, as in Scrapy, but the request was left out on purpose and does not count as failed. */
  async #ignore(message: string): Promise<AttemptResult> {
    const problem = { reason: 'ignored', message };
    const result = await this.#fail(problem);
    if (result.problem !== problem) return result;
    return { kind: 'ignored', message, wasSent: this.#wasSent, output: result.output, closeReason: result.closeReason };
  }

  async #fail(problem: Problem, response?: Response): Promise<AttemptResult & { kind: 'failed' }> {
    const { errback } = this.#task.request;
    if (errback === undefined) return { kind: 'failed', problem };
    const { reason, message, status } = problem;
    const failure: Failure = { reason, message, status, request: this.#request, response };
    try {
      return { kind: 'failed', problem, ...(await this.#call(errback, failure)) };
    } catch (error) {
      const both = `${message.replace(/\.?$/, '.')} Then the errback ${errback} failed: ${describeError(error)}`;
      return { kind: 'failed', problem: { reason: 'errback-error', message: both } };
    }
  }

  #call(method: string, argument: Response | Failure): Promise<Collected> {
    const { spider, codec } = this.#tools;
    const timeoutSecs = callbackTimeoutSecsOf(spider.settings);
    const collector = new Collector(this.#task.request, { ...this.#collecting, codec, timeoutSecs });
    this.#tools.onCallback?.(this.#task);
    return collector.collect(() => codec.methodNamed(method).call(spider, argument, this.#request.cbKwargs));
  }
}
