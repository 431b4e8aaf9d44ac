import type { Command } from './command.ts';

interface Entry {
  readonly summary: string;
  /** Commands load on use, so that `crawl --help` answers at once. */
  load(): Promise<{ command: Command }>;
}

export const COMMANDS = {
  run: { summary: 'Run a spider. `crawl <spider>` is short for it', load: () => import('./commands/run.ts') },
  list: { summary: 'List the spiders, and name broken files', load: () => import('./commands/list.ts') },
  query: { summary: 'Run SQL against the destination', load: () => import('./commands/query.ts') },
  retry: { summary: "Fetch the last run's failed requests, and deliver kept rows", load: () => import('./commands/retry.ts') },
  publish: { summary: 'Accept a run that failed its checks, and deliver it', load: () => import('./commands/publish.ts') },
  replay: { summary: 'Run a spider over its cached responses', load: () => import('./commands/replay.ts') },
} satisfies Record<string, Entry>;

export function isCommandName(word: string): word is keyof typeof COMMANDS {
  return Object.hasOwn(COMMANDS, word);
}
