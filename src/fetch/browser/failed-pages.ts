import { createHash } from 'node:crypto';
import { mkdir, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Settings } from '../../settings/schema.ts';
import { bestEffort } from './patience.ts';
import type { Tab } from './tab.ts';

/** Keeps the HTML and a screenshot of the first pages that fail in a run, in place of the oldest from earlier runs. */
export class FailedPages {
  readonly #folder: string;
  readonly #limit: number;
  readonly #names = new Set<string>();

  constructor(settings: Settings) {
    this.#folder = join(settings.STORAGE_DIR, 'failed-pages');
    this.#limit = settings.BROWSER_KEEP_FAILURES;
  }

  /** A sentence that names the files, or undefined if there are none. Another try of a URL replaces its files. */
  async keep(tab: Tab, url: string): Promise<string | undefined> {
    const digest = createHash('sha256').update(url).digest('hex').slice(0, 12);
    const name = `${new URL(url).hostname.replace(/[^\w.-]/g, '_').slice(-100)}-${digest}`;
    if (tab.page.isClosed() || (!this.#names.has(name) && this.#names.size >= this.#limit)) return undefined;
    this.#names.add(name);

    // A page that is still loading, or stuck in a loop, cannot be read.
    await bestEffort(
      Promise.all([tab.session.send('Page.stopLoading'), tab.session.send('Runtime.terminateExecution')]),
    );
    const screenshot = tab.session.send('Page.captureScreenshot').then(({ data }) => Buffer.from(data, 'base64'));
    const written = await Promise.all([
      bestEffort(this.#write(`${name}.html`, tab.page.content())),
      bestEffort(this.#write(`${name}.png`, screenshot)),
    ]);
    await bestEffort(this.#removeOldest());
    const paths = written.filter(Boolean);
    return paths.length > 0 ? `The page is kept as ${paths.join(' and ')}.` : undefined;
  }

  async #write(name: string, content: Promise<string | Buffer>): Promise<string> {
    const path = join(this.#folder, name);
    const [data] = await Promise.all([content, mkdir(this.#folder, { recursive: true })]);
    // The page may show what only a logged-in user can see.
    await writeFile(path, data, { mode: 0o600 });
    return path;
  }

  async #removeOldest(): Promise<void> {
    const paths = (await readdir(this.#folder)).map((name) => join(this.#folder, name));
    const files = await Promise.all(paths.map(async (path) => ({ path, writtenAt: (await stat(path)).mtimeMs })));
    files.sort((first, second) => second.writtenAt - first.writtenAt);
    await Promise.all(files.slice(2 * this.#limit).map(({ path }) => rm(path, { force: true })));
  }
}
