import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { type REPLEval, type REPLServer, start } from 'node:repl';
import { PassThrough } from 'node:stream';
import { inspect } from 'node:util';
import { runInThisContext, Script } from 'node:vm';
import { printable } from '../log/printable.ts';

/** Runs an expression, or else statements, in the global scope. An expression may use `await`. */
export async function evaluate(code: string): Promise<string> {
  const expression = `(async () => (${code.replace(/;\s*$/, '')}\n))()`;
  const sources = [expression, code, `(async () => {${code}\n})()`];
  const result = await runInThisContext(sources.find(compiles) ?? code);
  const whole = { depth: null, maxArrayLength: null, maxStringLength: null };
  return printable(typeof result === 'string' ? result : inspect(result, whole));
}

/** Node's prompt over the global scope, until the user leaves it or the input ends. */
export async function prompt(): Promise<void> {
  const script = process.stdin.isTTY ? undefined : new PassThrough();
  const server = start({
    input: script ?? process.stdin,
    output: process.stdout,
    prompt: script ? '' : '> ',
    terminal: script ? false : undefined,
    useGlobal: true,
    ignoreUndefined: true,
    writer: (value) => inspect(value, { colors: script === undefined && process.stdout.isTTY }),
  });
  awaitResults(server);
  const ended = once(server, 'exit');
  await Promise.race(script ? [ended, feed(server, script)] : [ended]);
}

function compiles(source: string): boolean {
  try {
    return Boolean(new Script(source));
  } catch {
    return false;
  }
}

/** So that `fetch(url)` works without `await`, as in Scrapy's shell. */
function awaitResults(server: REPLServer): void {
  const evaluateLine = server.eval;
  const awaiting: REPLEval = (code, context, file, done) => {
    evaluateLine.call(server, code, context, file, (error, result) => {
      if (!(result instanceof Promise)) return done(error, result);
      result.then(
        (value) => done(null, value),
        (reason) => done(reason, undefined),
      );
    });
  };
  Object.assign(server, { eval: awaiting });
}

/** Node would run piped lines all at once, without waiting for a fetch. */
async function feed(server: REPLServer, script: PassThrough): Promise<void> {
  for await (const line of createInterface({ input: process.stdin })) {
    await new Promise((resolve) => {
      Object.assign(server, { displayPrompt: resolve });
      script.write(`${line}\n`);
    });
  }
}
