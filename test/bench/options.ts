import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';

export const USAGE = `Usage: npm run bench -- [case ...] [options]

  --size SIZE     large (the default, which the targets are set for), small or tiny
  --runs N        Runs of each program (3)
  --slow-runs N   Runs of the slow peers and of the longest jobs (1)
  --quick         Only prove that the cases work: --size tiny --runs 1
  --seed N        Seed of the generated pages and items (a new one each time)
  --no-peers      Run crawlpipe alone
  --only TEXT     Run only the programs whose label holds this text
  --keep          Keep the work folder, and print each command line
  --hold          Start one case's servers, print its command lines, and wait
`;

const SIZES = ['large', 'small', 'tiny'];

const OPTIONS = {
  size: { type: 'string' },
  runs: { type: 'string' },
  'slow-runs': { type: 'string', default: '1' },
  quick: { type: 'boolean' },
  seed: { type: 'string' },
  'no-peers': { type: 'boolean' },
  only: { type: 'string', default: '' },
  keep: { type: 'boolean' },
  hold: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
} as const;

export function readOptions(args, allCases) {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const names = allCases.map(({ name }) => name);
  const size = values.size ?? (values.quick ? 'tiny' : 'large');
  requireOneOf('--size', size, SIZES);
  for (const name of positionals) requireOneOf('a case', name, names);
  if (values.hold && positionals.length !== 1) throw new Error('--hold takes exactly one case.');

  return {
    cases: allCases.filter(({ name }) => positionals.length === 0 || positionals.includes(name)),
    size,
    runs: wholeNumber('--runs', values.runs ?? (values.quick ? 1 : 3)),
    slowRuns: wholeNumber('--slow-runs', values['slow-runs']),
    seed: wholeNumber('--seed', values.seed ?? randomInt(1, 1_000_000)),
    withPeers: !values['no-peers'],
    only: values.only,
    keep: values.keep,
    hold: values.hold,
    help: values.help,
  };
}

function requireOneOf(what, value, allowed) {
  if (!allowed.includes(value)) throw new Error(`Expected ${what} to be one of ${allowed.join(', ')}, got "${value}".`);
}

function wholeNumber(option, text) {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new Error(`Expected ${option} to be a whole number from 1 to 999999999, got "${text}".`);
}
