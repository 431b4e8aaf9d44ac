// Runs the test files whose paths hold one of the arguments, or all but the slow ones, in a few processes that share them out.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { shareServers } from './sql-servers.ts';

/** Tests also wait, for servers and timers. */
const PROCESSES = Math.min(availableParallelism() + 3, 8);

/** These take the longest, so they start first. */
const FIRST = /chaos|model|e2e/;

/** Most of a test's code runs too briefly to repay its optimisation, and most of its objects die young. */
const V8_FLAGS = ['--single-threaded-gc', '--min-semi-space-size=32', '--max-semi-space-size=32'];
// Later versions of Node do not have this option.
if (process.version.startsWith('v20.')) V8_FLAGS.push('--interrupt-budget=1500000');

const filters = process.argv.slice(2);
const files = readdirSync('test', { recursive: true })
  .map((name) => join('test', name))
  .filter((path) => path.endsWith('.test.ts'))
  .filter((path) => (filters.length === 0 ? !path.includes('.slow.') : filters.some((filter) => path.includes(filter))))
  .sort((one, other) => FIRST.test(other) - FIRST.test(one) || one.localeCompare(other));

if (files.length === 0) throw new Error(`No test file matches ${filters.join(', ')}.`);

const folder = mkdtempSync(join(tmpdir(), 'crawlpipe-tests-'));
const program = `import { runFiles } from '${new URL('run-files.ts', import.meta.url)}';
await runFiles(${JSON.stringify(files)}, ${JSON.stringify(folder)});`;
const programs = files.slice(0, PROCESSES).map((_, index) => join(folder, `process-${index}.mjs`));
for (const path of programs) writeFileSync(path, program);

// A few files are quicker to start the servers that they need themselves.
const servers = files.length > 20 ? await shareServers() : undefined;
const options = ['--import', 'tsx', '--test', '--test-reporter=spec', `--test-concurrency=${PROCESSES}`];
const runner = spawn(process.execPath, [...V8_FLAGS, ...options, ...programs], {
  stdio: 'inherit',
  // Reading a machine's extra certificates would add to the start of every process, and no test needs them.
  env: { ...process.env, ...servers?.variables, METADATA_SERVER_DETECTION: 'none', NODE_EXTRA_CA_CERTS: undefined },
});
const [status] = await once(runner, 'exit');
await servers?.stop();
rmSync(folder, { recursive: true });
process.exit(status ?? 1);
