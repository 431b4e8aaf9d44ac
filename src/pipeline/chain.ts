import PQueue from 'p-queue';
import { ROUTING_KEYS } from '../delivery/destination.ts';
import { hasRoutingKey, type Sink, withoutRoutingKeys } from '../delivery/sink.ts';
import { messageOf, UsageError } from '../errors.ts';
import type { Item } from '../item/item.ts';
import { type RowColumns, type Rows, rowsIn } from '../item/rows.ts';
import type { Journal } from '../journal/journal.ts';
import { DEFAULT_ROUTE } from '../journal/outbox.ts';
import { describeError } from '../log/describe-error.ts';
import { loadComponent } from '../project/components.ts';
import { DEFAULT_TABLE, lacksKey, type Tables } from '../project/tables.ts';
import type { Spider } from '../spider/spider.ts';
import { slowCodeTimeoutSecsOf } from './callback-timeout.ts';
import { measureCoverage } from './coverage.ts';
import { Deadline } from './deadline.ts';
import { detachTexts } from './detach-step.ts';
import type { ExportFilter } from './export-filter.ts';
import { exportStep } from './export-step.ts';
import { filterStep } from './filter-step.ts';
import { countsIn } from './item-counts.ts';
import { maskedItemsStep } from './masked-items.ts';
import { type PipelineResult, STORED_FILES, type Step } from './pipeline-result.ts';
import { type PlannedStage, STAGE_KIND } from './plan.ts';
import type { Stage, StageContext } from './stage.ts';
import { dedupeStep } from './stages/dedupe.ts';
import type Files from './stages/files.ts';
import type { TimeLimit } from './time-limit.ts';
import { userStep } from './user-step.ts';

/** A planned chain whose exporters and feeds have their destinations. */
export type ChainLink =
  Exclude<PlannedStage, { kind: 'exporter' | 'feed' }> | { readonly kind: 'sink'; readonly sink: Sink };

export interface ChainOptions {
  readonly spider: Spider;
  readonly projectDir: string;
  readonly journal: Journal;
  readonly context: Omit<StageContext, 'options'>;
  readonly tables: Tables;
  readonly filter: ExportFilter;
  readonly timeLimit?: TimeLimit;
}

interface OpenStage {
  readonly key: string;
  readonly stage: Stage;
  readonly deadline: Deadline;
}

/** The stages that every item meets, in order. */
export class Chain {
  /** The built-in stage, if the chain has it. */
  files: Files | undefined;
  /** Whether an item may depend on what a stage fetches, which can change while the item's page does not. */
  dependsOnFetches = false;
  readonly #steps: Step[] = [];
  readonly #stages: OpenStage[] = [];
  readonly #options: ChainOptions;
  /** The sinks, if the chain has nothing else. */
  #onlySinks: readonly string[] | undefined;

  private constructor(options: ChainOptions) {
    this.#options = options;
  }

  /** Whether a stage of the user's is in it. */
  get hasUserCode(): boolean {
    return this.#stages.length > 0;
  }

  /** Builds the stages and calls their `openSpider`. */
  static async open(links: readonly ChainLink[], options: ChainOptions): Promise<Chain> {
    const chain = new Chain(options);
    try {
      await chain.#build(links);
    } catch (error) {
      await chain.close();
      throw error;
    }
    return chain;
  }

  /** Gives a promise only when a stage does. */
  process(items: Item[] | Rows, processed: PipelineResult, from = 0): undefined | Promise<undefined> {
    if (!Array.isArray(items) && this.#storeColumns(items, processed)) return undefined;
    let passing: Item[] = Array.isArray(items) ? items : rowsIn(items);
    for (let index = from; index < this.#steps.length && passing.length > 0; index++) {
      const result = (this.#steps[index] as Step)(passing, processed);
      if (result instanceof Promise) {
        return this.#inTime(result).then((passed) => this.process(passed, processed, index + 1));
      }
      passing = result;
    }
    return undefined;
  }

  /** Calls each `closeSpider` once, last stage first as Scrapy does, and gives the errors. */
  async close(): Promise<string[]> {
    const errors: string[] = [];
    for (const { key, stage, deadline } of this.#stages.splice(0).reverse()) {
      try {
        await deadline.watch(stage.closeSpider?.(this.#options.spider));
      } catch (error) {
        errors.push(`closeSpider of the stage ${key} failed: ${describeError(error)}`);
      }
    }
    return errors;
  }

  /** Columns go straight to the sinks when nothing would look at a single item. Gives whether they did. */
  #storeColumns(rows: RowColumns, processed: PipelineResult): boolean {
    const { context, filter } = this.#options;
    const isRouted = ROUTING_KEYS.some((key) => rows.names.includes(key));
    if (this.#onlySinks === undefined || isRouted || context.events.listenerCount('itemScraped') > 0) return false;
    if (processed.origin.isMasked || !filter.admitsAll(rows, processed)) return false;
    const { url, fetchedAt } = processed.origin;
    const counts = countsIn(processed.byTable, DEFAULT_TABLE);
    measureCoverage(counts.coverage, rows, url);
    counts.exported += rows.length;
    for (const sink of this.#onlySinks) processed.rows.push({ sink, route: DEFAULT_ROUTE, rows, fetchedAt });
    return true;
  }

  async #build(links: readonly ChainLink[]): Promise<void> {
    const firstSink = links.findIndex(({ kind }) => kind === 'sink');
    const lastSink = links.findLastIndex(({ kind }) => kind === 'sink');
    const copies = links.some(({ kind }) => kind === 'module' || kind === 'files');

    const { tables } = this.#options;
    const refusesKeyless =
      lacksKey(tables.get(DEFAULT_TABLE)) &&
      links.some((link) => link.kind === 'sink' && link.sink.destination.capabilities.hasTables);

    if (!refusesKeyless && links.every((link) => link.kind === 'sink'))
      this.#onlySinks = links.map(({ sink }) => sink.name);
    if (copies) this.#steps.push(detachTexts);
    for (const [index, link] of links.entries()) {
      if (index === firstSink && refusesKeyless) this.#steps.push(keyedStep(tables));
      if (index === firstSink) this.#steps.push(maskedItemsStep, countFields, this.#admitted);
      if (link.kind === 'sink' && link.sink.destination.capabilities.hasTables) {
        this.#followAlterations(links.slice(firstSink, index));
      }
      this.#steps.push(
        link.kind === 'sink' ? exportStep(link.sink, { copies }) : await this.#step(link, index > lastSink),
      );
      if (link.kind === 'files') this.#steps.push(this.#noteFiles);
      if (index === lastSink) this.#steps.push(countExported);
    }
  }

  /** A row whose key was never noted would count as removed. */
  #followAlterations(sinceFirstSink: readonly ChainLink[]): void {
    const { filter, context } = this.#options;
    const stage = sinceFirstSink.find((link) => link.kind === 'module');
    if (stage === undefined || filter.noteAltered === undefined) return;
    if (context.settings.INCREMENTAL) {
      throw new UsageError(
        `Unchanged items never reach the stage ${stage.key}, so INCREMENTAL cannot tell which rows of a later table ` +
          'are gone. Put the stage before the first exporter, or after the last table.',
      );
    }
    this.#steps.push((items, processed) => {
      for (const item of items) filter.noteAltered?.(item, processed);
      return items;
    });
  }

  readonly #admitted: Step = (items, processed) => {
    const admitted = items.filter((item) => {
      try {
        return this.#options.filter.admits(item, processed);
      } catch (error) {
        processed.reject(item, 'incremental', messageOf(error));
        return false;
      }
    });
    return admitted.length === items.length ? items : admitted;
  };

  readonly #noteFiles: Step = (items, processed) => {
    processed.lacksFiles ||= items.some((item) => this.files?.lacksFile(item));
    for (const item of items) processed.counters.inc(STORED_FILES, this.files?.countStored(item));
    return items;
  };

  async #step(link: Exclude<ChainLink, { kind: 'sink' }>, isAfterExport: boolean): Promise<Step> {
    const { spider, tables, projectDir } = this.#options;
    if (isAfterExport && (link.kind === 'validate' || link.kind === 'dedupe')) {
      throw new UsageError(`${link.key} comes after every exporter, so it has no effect. Give it a lower number.`);
    }
    if (link.kind === 'validate') return (await import('./stages/validate.ts')).validateStep(tables);
    if (link.kind === 'dedupe') return dedupeStep(link.options.key, this.#options);

    const deadline = new Deadline(slowCodeTimeoutSecsOf(spider.settings));
    const fetch: StageContext['fetch'] = (request) => {
      this.dependsOnFetches ||= link.kind === 'module' && !isAfterExport;
      return deadline.excuse(this.#options.context.fetch(request));
    };
    const context = { ...this.#options.context, fetch, options: link.options };
    const stage =
      link.kind === 'module'
        ? await loadComponent<Stage>(link.specifier, STAGE_KIND, projectDir, context)
        : await this.#loadFiles(context);
    await this.#openStage({ key: link.key, stage, deadline });
    const queue = new PQueue({ concurrency: context.settings.CONCURRENT_ITEMS });
    // All that the files stage waits for comes to an end, and a large file's checksum may take long.
    return userStep(link.key, stage, { spider, queue, isAfterExport, ...(link.kind === 'module' && { deadline }) });
  }

  async #loadFiles(context: StageContext): Promise<Stage> {
    this.files = new (await import('./stages/files.ts')).default(context);
    // Otherwise a stored file is never fetched again.
    this.dependsOnFetches ||= context.settings.FILES_EXPIRES !== undefined;
    return this.files;
  }

  async #openStage({ key, stage, deadline }: OpenStage): Promise<void> {
    try {
      await this.#inTime(Promise.resolve(deadline.watch(stage.openSpider?.(this.#options.spider))));
    } catch (error) {
      throw new UsageError(`The stage ${key} cannot start: ${describeError(error)}`, { cause: error });
    }
    this.#stages.push({ key, stage, deadline });
  }

  #inTime<Result>(work: Promise<Result>): Promise<Result> {
    return this.#options.timeLimit?.race(work) ?? work;
  }
}

/** The spider's tables have keys of their own, and an item for any other table could not be upserted, nor have a history. */
function keyedStep(tables: Tables): Step {
  return filterStep('upsert', (item) => {
    if (!lacksKey(tables.of(item))) return undefined;
    throw new Error(`the table ${tables.of(item).title} has no key. Yield this.item(table, fields), or set ITEM_KEY`);
  });
}

function countFields(items: Item[], processed: PipelineResult): Item[] {
  const { url } = processed.origin;
  if (items.some(hasRoutingKey)) {
    for (const item of items) measureCoverage(processed.countsOf(item).coverage, [withoutRoutingKeys(item)], url);
  } else {
    measureCoverage(countsIn(processed.byTable, DEFAULT_TABLE).coverage, items, url);
  }
  return items;
}

function countExported(items: Item[], processed: PipelineResult): Item[] {
  for (const item of items) processed.countsOf(item).exported += 1;
  processed.exported = processed.exported.concat(items);
  return items;
}
