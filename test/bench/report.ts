import { spawnSync } from 'node:child_process';
import { arch, availableParallelism, cpus, loadavg, totalmem, type } from 'node:os';
import { ROOT } from '../support/needs.ts';
import { versionsUsed } from './tools.ts';

const COLUMNS = ['Case', 'Program', 'Runs', 'Time', 'CPU', 'A second', 'Memory', 'Result', 'Target', 'Met'];

const VERDICTS = new Map([
  [true, 'yes'],
  [false, '**no**'],
]);

export const grouped = (number) => Math.round(number).toLocaleString('en-US');

const duration = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(2)} s`);

const row = (cells) => `| ${COLUMNS.map((_, index) => cells[index] ?? '').join(' | ')} |`;

export function heading({ size, seed }) {
  const commit = spawnSync('git', ['describe', '--always', '--dirty'], { cwd: ROOT, encoding: 'utf8' }).stdout?.trim();
  const processor = `${availableParallelism()} cores (${arch()}, model ${cpus()[0]?.model})`;
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  return [
    `${type()}, ${processor}, ${memory}, load ${loadavg()[0].toFixed(1)} at the start.`,
    `Commit ${commit || 'unknown'}, Node ${process.versions.node}, \`--size ${size} --seed ${seed}\`.`,
    ...(size === 'large' ? [] : ['The targets are set for `--size large`, so a verdict here is only a hint.']),
    '',
    row(COLUMNS),
    row(COLUMNS.map(() => '---')),
  ].join('\n');
}

export function skippedRow(name, reason, label = '') {
  return row([name, label, 0, '', '', '', '', `skipped: ${reason}`]);
}

export function rowsOf(name, results) {
  const figuresOf = (label) => results.find((result) => result.label === label)?.figures;
  return results.map(({ label, skipped, error, samples, figures, targets = [] }) => {
    if (skipped) return skippedRow(name, skipped, label);
    if (error) return row([name, label, '', '', '', '', '', '**FAILED**']);
    const verdicts = targets.map((target) => target(figures, figuresOf)).filter(({ result, goal }) => result ?? goal);
    return row([
      name,
      label,
      samples.length,
      duration(figures.seconds),
      duration(figures.cpuSeconds),
      figures.perSecond && grouped(figures.perSecond),
      `${grouped(figures.peakMB)} MB`,
      verdicts.map(({ result }) => result ?? 'not compared').join('; '),
      verdicts.map(({ goal }) => goal ?? '–').join('; '),
      verdicts.map(({ isMet }) => VERDICTS.get(isMet) ?? '–').join('; '),
    ]);
  });
}

export function footnotes(cases, failures) {
  return [
    '',
    'Times are medians of whole processes. Memory is the highest resident size of any one process in any run.',
    '',
    ...cases.map(({ name, about }) => `- **${name}**: ${about}`),
    '',
    `Versions: ${versionsUsed().join(', ')}.`,
    failures.length > 0 ? `**FAILED**: ${failures.join('; ')}.` : 'Every program that ran gave the right output.',
  ].join('\n');
}
