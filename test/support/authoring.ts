// A scratch project in which crawlpipe is installed, for scripts and type checks.
import { execFile } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { TSCONFIG_FILE } from '../../src/cli/scaffold/project-files.ts';
import { ROOT } from './needs.ts';
import { project } from './project.ts';

export function installedProject(t, files = {}) {
  const app = project(t, files);
  mkdirSync(app.path('node_modules'));
  symlinkSync(ROOT, app.path('node_modules', 'crawlpipe'));
  symlinkSync(join(ROOT, 'node_modules', '@types'), app.path('node_modules', '@types'));

  function execute(program, args) {
    const options = { cwd: app.dir, timeout: 120_000, killSignal: 'SIGKILL' };
    return new Promise((resolve) => {
      execFile(program, args, options, (error, stdout, stderr) =>
        resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
      );
    });
  }

  return {
    ...app,
    node: (...args) => execute(process.execPath, args),
    shell: (script) => execute('sh', ['-ec', script]),
    /** Runs the compiler under the tsconfig.json that `crawl init` writes. */
    typeCheck(...args) {
      if (!app.exists('tsconfig.json')) app.write('tsconfig.json', TSCONFIG_FILE);
      return execute(join(ROOT, 'node_modules', '.bin', 'tsc'), args);
    },
  };
}
