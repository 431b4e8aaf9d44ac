import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { findSettingsFile } from '../../project/settings-layers.ts';
import { defineCommand } from '../command.ts';
import { createFile } from '../scaffold/create-file.ts';
import { IGNORED_PATHS, SETTINGS_FILE, TSCONFIG_FILE } from '../scaffold/project-files.ts';

export const command = defineCommand({
  operands: [],
  options: {},
  examples: ['crawl init'],

  async run() {
    const files = {
      [basename(findSettingsFile(process.cwd()) ?? 'settings.ts')]: SETTINGS_FILE,
      'tsconfig.json': TSCONFIG_FILE,
      '.gitignore': `${IGNORED_PATHS.join('\n')}\n`,
    };
    for (const [path, content] of Object.entries(files)) report(path, createFile(path, content));
    for (const folder of ['crawlers', 'pipelines']) {
      report(`${folder}/`, !existsSync(folder) && createFile(join(folder, '.gitkeep'), ''));
    }

    const lines = readFileSync('.gitignore', 'utf8').split('\n').map(withoutDecoration);
    const missing = IGNORED_PATHS.filter((path) => !lines.includes(withoutDecoration(path)));
    if (missing.length > 0) process.stdout.write(`\nAdd to .gitignore: ${missing.join(' ')}\n`);
    process.stdout.write('\nNext: npx crawl genspider <name> <url>\n');
    return 0;
  },
});

function report(path: string, isNew: boolean): void {
  process.stdout.write(`${isNew ? 'created' : 'kept   '} ${path}\n`);
}

function withoutDecoration(pattern: string): string {
  return pattern.trim().replace(/^\/|[/*]+$/g, '');
}
