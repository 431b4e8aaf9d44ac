import type { Tab } from './tab.ts';

type Entries = { name: string; value: string }[];

/** Restoring costs a navigation for each origin. */
const MAX_ORIGINS = 16;

const READ = '[location.origin, Object.entries(localStorage).map(([name, value]) => ({ name, value }))]';

/** Some logins leave their token in `localStorage`. This carries it over to the next browser. */
export class LocalStorage {
  readonly #byOrigin = new Map<string, Entries>();

  /** In the form of Playwright's `storageState`. */
  get origins(): { origin: string; localStorage: Entries }[] {
    return [...this.#byOrigin].map(([origin, localStorage]) => ({ origin, localStorage }));
  }

  /** Remembers the origins whose pages the spider has driven, as it does to log in, and keeps them up to date. */
  async remember(tab: Tab): Promise<void> {
    if (tab.isReusable && !this.#byOrigin.has(new URL(tab.page.url()).origin)) return;
    const [origin, entries] = await tab.evaluate<[string, Entries]>(READ);
    if (entries.length === 0) {
      this.#byOrigin.delete(origin);
    } else if (this.#byOrigin.has(origin) || this.#byOrigin.size < MAX_ORIGINS) {
      this.#byOrigin.set(origin, entries);
    }
  }
}
