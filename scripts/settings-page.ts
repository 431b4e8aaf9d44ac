// Writes docs/settings.md: its introduction as it stands, then a table for each group of settings.
import { readFileSync, writeFileSync } from 'node:fs';
import { SETTING_GROUPS } from '../src/settings/schema.ts';

const PAGE = new URL('../docs/settings.md', import.meta.url);
const MARK = '<!-- `npm run docs` writes the rest of this page from the schemas. -->';

interface Described {
  readonly description: string;
  readonly type: string | readonly string[];
  readonly enum?: readonly string[];
  readonly default?: unknown;
}

function rowOf([name, { description, type, enum: choices, default: usual }]: [string, Described]): string {
  const takes = choices?.map((choice) => `\`${choice}\``).join(', ') ?? [type].flat().join(' or ');
  const text = typeof usual === 'string' ? usual : JSON.stringify(usual)?.replace(/[,:]/g, '$& ');
  const cells = [`\`${name}\``, takes, text === undefined ? '' : `\`${text}\``, description];
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
}

function tableOf([title, group]: [string, Readonly<Record<string, Described>>]): string {
  const rows = Object.entries(group).map(rowOf);
  return `## ${title}\n\n| setting | takes | default | meaning |\n|---|---|---|---|\n${rows.join('\n')}\n`;
}

const current = readFileSync(PAGE, 'utf8');
const page = `${current.split(MARK)[0]}${MARK}\n\n${Object.entries(SETTING_GROUPS).map(tableOf).join('\n')}`;
if (!process.argv.includes('--check')) {
  writeFileSync(PAGE, page);
} else if (page !== current) {
  process.stderr.write('docs/settings.md is out of date. Run: npm run docs\n');
  process.exitCode = 1;
}
