import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Database from 'better-sqlite3';
import { compileAhead } from './compile-ahead.ts';
import { ROOT } from './needs.ts';
import { SCRATCH } from './scratch.ts';
import { COMMAND_TIMEOUT_MS, importing, startWarm } from './warm-command.ts';

export const CRAWL = join(ROOT, 'bin', 'crawl.js');

/** Variables that a process reads only as it starts. */
const READ_AT_START = /^(NODE_|TZ$|LANG|LC_)/;

/** Files that make Node load a project's code itself, and keep it for as long as the process lives. */
const LOADED_BY_NODE = /\.mjs$|package\.json$|^node_modules/;

/** An empty folder that is removed when the test ends. */
export function scratchFolder(t, parent = SCRATCH) {
  const folder = mkdtempSync(join(parent, 'crawlpipe-'));
  t.after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** The source of a spider file with the given class body. Its name is the file's, and it starts at `-a url=`. */
export function spiderSource(body, { imports = '', base = 'Spider' } = {}) {
  return `import { Request, ${base}, ${imports} } from 'crawlpipe';
export default class extends ${base} {
  startUrls = this.args.url?.split(',') ?? [];
  ${body}
}`;
}

/** A user's project in a scratch folder, with `files` by path, in which the real command runs. */
export function project(t, files = {}) {
  const dir = scratchFolder(t);
  const path = (...parts) => join(dir, ...parts);
  const uncompiled = new Set();
  let needsOwnProcess = Boolean(process.env.TEST_OWN_PROCESSES);
  const read = (name) => readFileSync(path(name), 'utf8');

  function write(name, content) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), content);
    if (/\.[jt]s$/.test(name)) uncompiled.add(path(name));
    needsOwnProcess ||= LOADED_BY_NODE.test(name);
  }

  function compile() {
    compileAhead(dir, uncompiled);
    uncompiled.clear();
  }

  /**
   * Starts `crawl` in a process that has run other commands, where that makes no difference. `preload` is the URL of a
   * module that the process loads first, and only once. Its `child` has only `kill()` and `exitCode`.
   */
  function startShared(args, { env = {}, nodeOptions, preload } = {}) {
    const isOwn = needsOwnProcess || nodeOptions || Object.keys(env).some((name) => READ_AT_START.test(name));
    if (isOwn) return start(args, { env, nodeOptions: [...importing(preload), ...(nodeOptions ?? [])] });
    compile();
    return startWarm(t, args, { cwd: dir, env: environmentWith(env), preload });
  }

  /** Starts `crawl` in a process of its own. `done` gives `{ code, signal, stdout, stderr }`. */
  function start(args, { env = {}, nodeOptions = [] } = {}) {
    compile();
    const child = spawn(process.execPath, [...nodeOptions, CRAWL, ...args], {
      cwd: dir,
      env: environmentWith(env),
      timeout: COMMAND_TIMEOUT_MS,
      killSignal: 'SIGKILL',
    });
    t.after(() => child.kill('SIGKILL'));
    const output = { stdout: '', stderr: '' };
    for (const name of Object.keys(output)) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    const done = once(child, 'close').then(([code, signal]) => ({ code, signal, ...output }));
    return { child, output, done };
  }

  /** Rows from the default SQLite destination. */
  function sql(query, file = 'storage/items.db') {
    const database = new Database(path(file), { fileMustExist: true });
    try {
      return database.prepare(query).all();
    } finally {
      database.close();
    }
  }

  for (const [name, content] of Object.entries(files)) write(name, content);
  return {
    dir,
    path,
    read,
    write,
    run: (args, options) => startShared(args, options).done,
    start,
    startShared,
    sql,
    exists: (name) => existsSync(path(name)),
    jsonLines: (name) =>
      read(name)
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
  };
}

function environmentWith(variables) {
  return { ...process.env, METADATA_SERVER_DETECTION: 'none', ...variables };
}
