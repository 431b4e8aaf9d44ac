import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { firstMissing, gnuTime } from './tools.ts';

const TIMEOUT_MS = 30 * 60_000;

/** Settings and proxies would change the job, and reading extra certificates slows the start of every Node process. */
const LEFT_OUT = /^(CRAWL_.*|\w+_PROXY|NODE_EXTRA_CA_CERTS)$/i;

const ENVIRONMENT = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !LEFT_OUT.test(name))),
  METADATA_SERVER_DETECTION: 'none',
  PYTHONDONTWRITEBYTECODE: '1',
};

/** Runs the programs in turn, round by round, so that a change in the machine's load meets them all. */
export async function measure(programs, bench, options) {
  const results = programs.map((program) => ({ ...program, samples: [], skipped: firstMissing(program.needs ?? []) }));
  const runsOf = ({ isSlow, runsFactor = 1 }) => (isSlow ? options.slowRuns : options.runs * runsFactor);

  for (let round = 0; round < Math.max(...results.map(runsOf)); round++) {
    for (const [index, result] of results.entries()) {
      if (result.skipped || result.error || round >= runsOf(result)) continue;
      const folder = join(bench.folder, `run-${index + 1}`);
      try {
        const { command, check } = await result.setUp();
        if (options.keep && round === 0) console.error(`# ${result.label}\ncd ${folder} && ${shellLine(command)}`);
        const { stdout, ...sample } = await runOnce(command, folder, bench);
        result.samples.push({ ...sample, ...(await check({ folder, stdout })) });
      } catch (error) {
        result.error = error;
      }
      if (!options.keep) rmSync(folder, { recursive: true, force: true });
    }
  }
  return results.map((result) => (result.skipped || result.error ? result : { ...result, figures: figuresOf(result) }));
}

async function runOnce(command, folder, bench) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  const usageFile = join(bench.folder, 'usage.txt');
  const child = spawn(gnuTime.path, ['-f', '%M %U %S', '-o', usageFile, ...command], {
    cwd: folder,
    env: ENVIRONMENT,
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  // The clock starts here because forking this process, with the expected items in its memory, takes a while.
  const startedAt = performance.now();
  const kill = () => child.exitCode === null && child.signalCode === null && process.kill(-child.pid, 'SIGKILL');
  const timer = setTimeout(kill, TIMEOUT_MS);
  bench.after(kill);

  const output = Promise.all([text(child.stdout), text(child.stderr)]);
  const [code, signal] = await once(child, 'exit').finally(() => clearTimeout(timer));
  const seconds = (performance.now() - startedAt) / 1000;
  const [stdout, stderr] = await output;
  if (code !== 0) throw new Error(`It ended with ${signal ?? `exit ${code}`}.\n${stderr.slice(-2000)}`);

  const [peakKiB, userSeconds, systemSeconds] = readFileSync(usageFile, 'utf8').split(' ').map(Number);
  return { stdout, seconds, cpuSeconds: userSeconds + systemSeconds, peakMB: (peakKiB * 1024) / 1e6 };
}

/** The median of each figure, but the highest memory. */
function figuresOf({ samples, count }) {
  const all = (name) => samples.map((sample) => sample[name]);
  const medians = Object.fromEntries(Object.keys(samples[0]).map((name) => [name, median(all(name))]));
  return { ...medians, peakMB: Math.max(...all('peakMB')), perSecond: count && count / medians.seconds };
}

function median(values) {
  const sorted = values.toSorted((left, right) => left - right);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

export function shellLine(command) {
  return command
    .map(String)
    .map((word) => (/^[\w./:=@%+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(' ');
}
