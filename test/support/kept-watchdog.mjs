// Starting the watchdog's thread takes a third of a small crawl's time, so the commands of one process share it.
import { syncBuiltinESMExports } from 'node:module';
import { constants } from 'node:os';
import threads from 'node:worker_threads';

/** Gives the function to call after each command. It gives the thread that is kept for the next one, if any. */
export function keepWatchdog() {
  let kept;
  let wasSignalled = false;

  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.on(signal, () => {
      wasSignalled = true;
      // The kept thread listens too, so Node would not end a command that has no listener of its own.
      if (process.listenerCount(signal) === 1) process.exit(128 + constants.signals[signal]);
    });
  }

  threads.Worker = new Proxy(threads.Worker, {
    construct(Worker, [source, options]) {
      if (!String(source).includes('cli/watchdog-thread')) return new Worker(source, options);
      kept ??= { thread: new Worker(source, options), data: options.workerData };
      // The command must set the flags that the thread reads.
      Object.assign(options.workerData, kept.data);
      return kept.thread.removeAllListeners('error');
    },
  });
  syncBuiltinESMExports();

  return async () => {
    // It would take the next command's first signal for a second one.
    if (wasSignalled) {
      await kept?.thread.terminate();
      kept = undefined;
      wasSignalled = false;
    }
    return kept?.thread;
  };
}
