// A throwaway Redis on a free loopback port, from Debian's redis-server.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { until } from './catalogue.ts';
import { findProgram, needsProgram } from './needs.ts';
import { scratchFolder } from './project.ts';
import { closedOrigin } from './sockets.ts';

export const needsRedis = () => needsProgram('redis-server');

export const REDIS_PASSWORD = 'queue-s3cret';

/** Stops when the test ends. `kill` loses whatever `command('SAVE')` has not written, and `start` brings it back. */
export async function startRedis(t) {
  const { port } = new URL(await closedOrigin());
  const words = ['--bind', '127.0.0.1', '--port', port, '--dir', scratchFolder(t), '--requirepass', REDIS_PASSWORD];
  let child = null;

  async function start() {
    let log = '';
    child = spawn(findProgram('redis-server'), [...words, '--save', '', '--rdbcompression', 'no']);
    child.stdout.on('data', (text) => {
      log += text;
    });
    await until(() => log.includes('Ready to accept connections') || child.exitCode !== null);
    assert.equal(child.exitCode, null, log);
  }

  async function kill() {
    if (child.kill('SIGKILL')) await once(child, 'exit');
  }

  function command(...parts) {
    const env = { ...process.env, REDISCLI_AUTH: REDIS_PASSWORD };
    return execFileSync(findProgram('redis-cli'), ['-p', port, ...parts], { env, encoding: 'utf8' }).trim();
  }

  t.after(kill);
  await start();
  return { url: `redis://:${REDIS_PASSWORD}@127.0.0.1:${port}`, start, kill, command };
}
