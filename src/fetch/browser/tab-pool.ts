import PQueue from 'p-queue';
import type { Logger } from '../../log/logger.ts';
import type { Settings } from '../../settings/schema.ts';
import { abandoned } from '../http/errors.ts';
import { Instance } from './instance.ts';
import { launch } from './launch.ts';
import { crashed } from './page-errors.ts';
import { within } from './patience.ts';
import type { ProfilePlan } from './profile.ts';
import type { Tab } from './tab.ts';

const OPEN_TAB_MS = 30_000;

/** A browser from its launch until its last page has been given back. */
interface Generation {
  readonly instance: Promise<Instance>;
  served: number;
  busy: number;
}

export interface Lease {
  readonly tab: Tab;
  release(): Promise<void>;
}

/** Lends a bounded number of tabs, from a browser that is replaced when it has served its number of pages or died. */
export class TabPool {
  readonly #settings: Settings;
  readonly #logger: Logger;
  readonly #slots: PQueue;
  readonly #generations = new Set<Generation>();
  #current: Generation | undefined;
  #isClosed = false;

  constructor(settings: Settings, logger: Logger) {
    this.#settings = settings;
    this.#logger = logger;
    this.#slots = new PQueue({ concurrency: settings.BROWSER_MAX_PAGES });
  }

  async lease(plan: ProfilePlan, options: { fresh: boolean }): Promise<Lease> {
    const freeSlot = await this.#takeSlot();
    if (this.#isClosed) {
      freeSlot();
      throw abandoned();
    }

    const generation = this.#join();
    const leave = () => this.#leave(generation).finally(freeSlot);
    try {
      const instance = await generation.instance;
      const tab = await within(OPEN_TAB_MS, instance.take(plan, options));
      if (!tab) throw crashed('it opened no page');
      return { tab, release: () => instance.giveBack(tab).finally(leave) };
    } catch (error) {
      this.#retire(generation);
      await leave();
      throw error;
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    // Whoever is waiting for a slot learns at once that there will be no page.
    this.#slots.concurrency = Number.POSITIVE_INFINITY;
    await Promise.all([...this.#generations].map((generation) => this.#end(generation)));
  }

  #takeSlot(): Promise<() => void> {
    return new Promise((grant) => {
      void this.#slots.add(() => new Promise<void>((free) => grant(free)));
    });
  }

  #join(): Generation {
    this.#current ??= this.#start();
    const generation = this.#current;
    generation.busy++;
    if (++generation.served >= this.#settings.BROWSER_RECYCLE_PAGES) this.#retire(generation);
    return generation;
  }

  #start(): Generation {
    const instance = launch(this.#settings, this.#logger).then((browser) => {
      this.#logger.debug(`Started Chromium ${browser.version()}.`);
      browser.on('disconnected', () => {
        if (generation === this.#current && !this.#isClosed) {
          this.#logger.warning('The browser stopped. The next page starts a new one.');
        }
        this.#retire(generation);
        void this.#end(generation);
      });
      return new Instance(browser, 2 * this.#settings.BROWSER_MAX_PAGES);
    });
    const generation: Generation = { instance, served: 0, busy: 0 };
    this.#generations.add(generation);
    return generation;
  }

  #retire(generation: Generation): void {
    if (this.#current === generation) this.#current = undefined;
  }

  async #leave(generation: Generation): Promise<void> {
    if (--generation.busy === 0 && generation !== this.#current) await this.#end(generation);
  }

  async #end(generation: Generation): Promise<void> {
    const instance = await generation.instance.catch(() => undefined);
    await instance?.close();
    this.#generations.delete(generation);
  }
}
