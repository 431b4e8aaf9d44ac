import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { expectExit, range, until } from '../support/catalogue.ts';
import { gatedShop, queuedShop, says } from '../support/queued-shop.ts';
import { needsRedis, REDIS_PASSWORD } from '../support/redis.ts';
import { withProduct } from '../support/worker-spiders.ts';

describe('the queue', needsRedis(), () => {
  test('three workers finish a job exactly, while one freezes, one is killed, and Redis fails in every way', async (t) => {
    const shop = await gatedShop(t, 280);
    const workers = [shop.worker(), shop.worker(['shop']), shop.worker(['crawlers/shop.ts'])];
    for (const worker of workers) await says(worker, 'Waiting for jobs');
    const coordinator = shop.startShared();
    await says(coordinator, 'has joined', 3);
    await shop.fetchMore();
    workers[1].child.kill('SIGSTOP');
    await says(coordinator, 'stopped responding').finally(() => workers[1].child.kill('SIGCONT'));

    shop.redis.command('FLUSHALL');
    await shop.fetchMore();
    shop.redis.command('CLIENT', 'KILL', 'TYPE', 'normal');
    await shop.fetchMore();
    shop.redis.command('CONFIG', 'SET', 'maxmemory', '1');
    const recovered = shop.fetchMore();
    await sleep(1500);
    shop.redis.command('CONFIG', 'SET', 'maxmemory', '0');
    await recovered;

    workers[0].child.kill('SIGKILL');
    await shop.fetchMore();
    // Redis loses its data, and then goes back in time.
    await shop.redis.kill();
    await shop.redis.start();
    await shop.fetchMore();
    shop.redis.command('SAVE');
    await shop.fetchMore();
    await shop.redis.kill();
    await shop.redis.start();
    shop.openUp();

    const result = await coordinator.done;
    assert.match(expectExit(result, 0), /is lost[\s\S]*is back/);
    assert.deepEqual(
      shop.app.sql('SELECT id, price FROM shop ORDER BY id'),
      range(280).map((id) => ({ id, price: `${id}.50` })),
    );
    assert.equal(result.stdout, '280\n');
    assert.ok(!result.stderr.includes(REDIS_PASSWORD));
    await until(() => shop.redis.command('DBSIZE') === '0');
  });

  test('a page with very many items arrives whole, and one that crashes its threads fails alone', async (t) => {
    // An output of more than 6 MB travels in parts.
    const spider = withProduct(`*product(_, { id }) {
      if (id === 1) process.exit(1);
      for (let row = 0; row < 7000; row++) yield { id: row, text: 'word '.repeat(200) };
    }`);
    const shop = await queuedShop(t, { count: 2, spider });
    shop.worker(['--workers', '2']);
    assert.match(expectExit(await shop.run(), 3), /worker-crashed/);
    assert.deepEqual(shop.ids(), range(7000));
  });
});
