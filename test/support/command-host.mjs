// Runs the built command once for each message, in this one process. See warm-command.ts.
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { keepWatchdog } from './kept-watchdog.mjs';

const MAIN = new URL('../../dist/cli/main.js', import.meta.url);
/** Node warns, in the command's output, of the eleventh listener that is left for any of these. */
const EVENTS = ['SIGINT', 'SIGTERM', 'exit', 'beforeExit', 'error', 'uncaughtException', 'unhandledRejection'];

/** Undoes src/cli/tune-v8.ts. Under other flags than these, each new thread compiles Node's own modules again. */
const DEFAULT_FLAGS = ['--allocation-site-pretenuring', '--heap-growing-percent=0', '--no-expose-gc'];

const modules = createRequire(import.meta.url).cache;
const { exit } = process;
const streams = [process.stdout, process.stderr];
const threads = new Set();
const reusableWatchdog = keepWatchdog();
let count = 0;

process.on('worker', (thread) => threads.add(thread));
process.on('message', runCommand);

async function runCommand({ args, cwd, env, endMark }) {
  const resourcesBefore = process.getActiveResourcesInfo().length;
  const restoreListeners = rememberListeners();
  const globalsBefore = new Set(Object.keys(globalThis));
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.argv.splice(2, Infinity, ...args);
  process.chdir(cwd);
  // The command must be able to notice that it waits for nothing.
  process.channel.unref();

  // An exit before main.js has come to its end is a real one.
  await import(`${MAIN}?run=${++count}`);
  const code = await new Promise((resolve) => Object.assign(process, { exit: resolve }));
  process.exit = exit;
  process.channel.ref();
  const isBusy = () => process.getActiveResourcesInfo().length > resourcesBefore;
  // A database's socket takes a moment to close.
  for (let tries = 0; tries < 5 && isBusy(); tries++) await sleep(2);
  if (isBusy()) process.exit(code);

  process.emit('exit', code);
  restoreListeners();
  for (const name of Object.keys(globalThis)) if (!globalsBefore.has(name)) delete globalThis[name];
  for (const flag of DEFAULT_FLAGS) setFlagsFromString(flag);
  threads.delete(await reusableWatchdog());
  await Promise.all([...threads].map((thread) => thread.terminate()));
  threads.clear();
  for (const path of Object.keys(modules)) if (path.startsWith(cwd)) delete modules[path];
  for (const stream of streams) stream.write(`${endMark}${code}\n`);
}

function rememberListeners() {
  const places = [...EVENTS.map((event) => [process, event]), ...streams.map((stream) => [stream, 'error'])];
  const before = new Set(places.flatMap(([emitter, event]) => emitter.listeners(event)));
  return () => {
    for (const [emitter, event] of places) {
      for (const listener of emitter.listeners(event)) if (!before.has(listener)) emitter.off(event, listener);
    }
  };
}
