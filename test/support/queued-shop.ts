import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { catalogue, productPage, until } from './catalogue.ts';
import { startRedis } from './redis.ts';
import { COUNTING_SPIDER } from './worker-spiders.ts';

export const says = ({ output }, text, times = 1) => until(() => output.stderr.split(text).length > times);

/** `worker(words, app, env)` starts a worker, which is stopped with the test so that its process can be used again. */
export async function queuedShop(t, { settings, ...options } = {}) {
  const workers = [];
  t.after(async () => {
    // A worker that has not seen its job end leaves a connection open, which costs the next command a new process.
    if (workers.some(({ child }) => child.exitCode === null)) await sleep(400);
    for (const { child } of workers) child.kill('SIGTERM');
    await Promise.race([Promise.all(workers.map(({ done }) => done)), sleep(5000, undefined, { ref: false })]);
  });
  const redis = await startRedis(t);
  const shop = await catalogue(t, { ...options, settings: { QUEUE_URL: redis.url, ...settings } });

  function worker(words = [], app = shop.app, env = {}) {
    workers.push(app.startShared(['worker', ...words], { env }));
    return workers.at(-1);
  }
  return { ...shop, redis, worker };
}

/**
 * A shop whose crawl gets only as far as the test lets it, so that no fault comes after the end. `fetchMore()` waits for
 * 20 further requests, and leaves a few more under way. `openUp()` lets the crawl finish.
 */
export async function gatedShop(t, count) {
  const gate = new EventEmitter().setMaxListeners(0);
  let asked = 0;
  let allowed = 0;

  async function page(id) {
    const number = ++asked;
    while (number > allowed) await once(gate, 'moved');
    return sleep(40, productPage(id));
  }

  function allow(number) {
    allowed = number;
    gate.emit('moved');
  }

  function fetchMore() {
    const goal = asked + 20;
    allow(goal + 8);
    return until(() => asked >= goal);
  }

  const shop = await queuedShop(t, { count, page, spider: COUNTING_SPIDER });
  return { ...shop, fetchMore, openUp: () => allow(Infinity) };
}
