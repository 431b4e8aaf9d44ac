/** Each command's summary. The command itself is the file of its name in `commands/`, loaded on use. */
export const COMMANDS = {
  run: 'Run a spider. `crawl <spider>` is short for it',
  list: 'List the spiders, and name broken files',
  query: 'Run SQL against the destination',
  retry: "Fetch the last run's failed requests, and deliver kept rows",
  publish: 'Accept a run that failed its checks, and deliver it',
  replay: 'Run a spider over its cached responses',
  runs: 'List the history of runs',
  why: 'Say what became of a URL, and which pages led to it',
  report: 'Write an HTML report of the last run',
  worker: 'Fetch, render and parse for a coordinator at QUEUE_URL',
};

export function isCommandName(word: string): word is keyof typeof COMMANDS {
  return Object.hasOwn(COMMANDS, word);
}
