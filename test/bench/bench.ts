// Runs crawlpipe beside its peers, checks every program's output, and prints a Markdown table.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { CASES } from './cases.ts';
import { measure, shellLine } from './measure.ts';
import { readOptions, USAGE } from './options.ts';
import { footnotes, heading, rowsOf, skippedRow } from './report.ts';
import { firstMissing, gnuTime } from './tools.ts';

const cleanups = [];

/** Cases get this as `after`, so the servers of the tests work here too. */
function after(cleanup) {
  cleanups.push(cleanup);
}

async function cleanUp() {
  while (cleanups.length > 0) await cleanups.pop()();
}

async function runCase(benchCase, options, workFolder) {
  const missing = firstMissing([gnuTime, ...benchCase.needs]);
  if (missing) {
    console.log(skippedRow(benchCase.name, missing));
    return [];
  }

  const folder = join(workFolder, benchCase.name);
  mkdirSync(folder);
  try {
    const bench = { folder, seed: options.seed, size: benchCase.sizes?.[options.size], after };
    const programs = (await benchCase.prepare(bench))
      .filter((program) => options.withPeers || !program.isPeer)
      .filter((program) => program.label.includes(options.only));
    if (programs.length === 0) throw new Error(`No program has "${options.only}" in its label.`);
    if (options.hold) return await hold(programs);
    const results = await measure(programs, bench, options);
    console.log(rowsOf(benchCase.name, results).join('\n'));
    return results;
  } finally {
    await cleanUp();
    if (!options.keep) rmSync(folder, { recursive: true, force: true });
  }
}

/** Leaves the case's servers up, so that a program can be run by hand under a profiler. */
async function hold(programs) {
  for (const program of programs) {
    const { command } = await program.setUp();
    console.log(`# ${program.label}\n${shellLine(command)}`);
  }
  console.log('# Run a line in an empty folder. Ctrl-C stops the servers.');
  await new Promise(() => setInterval(() => {}, 60_000));
}

async function main(options) {
  const workFolder = mkdtempSync(join(tmpdir(), 'crawlpipe-bench-'));
  process.on('exit', () => {
    if (options.keep) console.error(`The work folder is ${workFolder}`);
    else rmSync(workFolder, { recursive: true, force: true, maxRetries: 3 });
  });
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => cleanUp().finally(() => process.exit(128 + constants.signals[signal])));
  }

  if (!options.hold) console.log(heading(options));
  const failures = [];
  for (const benchCase of options.cases) {
    const startedAt = performance.now();
    const results = await runCase(benchCase, options, workFolder).catch((error) => [{ label: 'set-up', error }]);
    for (const { label, error } of results.filter((result) => result.error)) {
      failures.push(`${benchCase.name}, ${label}`);
      console.error(`FAILED: ${failures.at(-1)}: ${error.message}`);
    }
    console.error(`# ${benchCase.name} took ${Math.round((performance.now() - startedAt) / 1000)} s`);
  }
  console.log(footnotes(options.cases, failures));
  return failures.length > 0 ? 1 : 0;
}

let options;
try {
  options = readOptions(process.argv.slice(2), CASES);
} catch (error) {
  console.error(`${error.message}\n\n${USAGE}`);
  process.exit(2);
}
if (options.help) console.log(`${USAGE}\nCases: ${CASES.map(({ name }) => name).join(', ')}`);
else process.exitCode = await main(options);
