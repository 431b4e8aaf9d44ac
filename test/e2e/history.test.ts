import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { catalogue, expectExit, productPage, until } from '../support/catalogue.ts';
import { project, spiderSource } from '../support/project.ts';
import { redirect, serve } from '../support/site.ts';

const FOLLOWER = `allowedDomains = ['127.0.0.1'];
  *parse(response) {
    if (response.url.includes('boom')) throw new Error(response.text);
    yield { url: response.url, [response.css('b::text').get() ?? 'title']: response.css('h1::text').get() };
    yield* response.followAll({ css: 'a' });
  }`;

const links = (...urls) => urls.map((url) => `<a href="${url}">link</a>`).join('');

async function crawled(t, routes, ...words) {
  const site = await serve(t, routes);
  const app = project(t, { 'crawlers/shop.ts': spiderSource(FOLLOWER) });
  const { stderr } = await app.run(['shop', '-a', `url=${site.url()}`, '-s', 'RETRY_TIMES=0', ...words]);
  assert.match(stderr, /requests: \d+ =/);
  return { site, app };
}

async function printed(app, ...words) {
  const result = await app.run(words);
  expectExit(result, 0);
  return result.stdout;
}

describe('runs, why and report', { concurrency: 2 }, () => {
  test('why gives the fate of a URL in any spelling, and the pages that led to it', async (t) => {
    const { site, app } = await crawled(t, {
      '/': links('/old', '/lost', 'https://elsewhere.example/'),
      '/old': redirect('/list'),
      '/list': links('/item?a=1&b=2', '/item?token=hunter22'),
      '/item': '<h1>Tea</h1>',
      '/lost': redirect('/nowhere'),
    });
    const why = (url) => printed(app, 'why', 'shop', url);
    const expected = `GET ${site.url('/item?a=1&b=2')}
  state:    ok
  status:   200
  callback: parse
  items:    1
  found on: ${site.url('/list')} (redirected from ${site.url('/old')})
      from: ${site.url()}
      from: start()
`;
    for (const url of [
      site.url('/x/../item?b=2&a=1#top').replace('http', 'HTTP'),
      site.url('/item?a=1&b=2').slice(7),
    ]) {
      assert.equal((await why(url)).replace(/^Run 1 of shop .* \(passed\):\n/, ''), expected);
    }
    assert.match(await why(site.url('/nowhere')), /\/lost\n +state: +failed.*status: +404\n +redirect: \S+\/nowhere/s);
    assert.match(await why('elsewhere.example'), /skipped\n +reason: +offsite: its host is not in allowedDomains/);
    assert.match(await why(site.url('/list/')), /was never seen.*\nA similar URL was:\nGET \S+\/old/);
    for (const token of ['hunter22', '***']) {
      assert.match(await why(site.url(`/item?token=${token}`)), /^GET \S+token=\*\*\*\n +state: +ok/m);
    }
    assert.match(expectExit(await app.run(['why', 'shop', 'http://']), 2), /is not a URL/);
  });

  test('scraped text stays text, and secrets stay out', async (t) => {
    const markup = '&lt;script&gt;alert(1)&lt;/script&gt;';
    const routes = {
      '/': `<b>&lt;img src=x&gt;</b><h1>${markup} s3cr3t-value</h1>${links('/boom/s3cr3t-value', "/a?'onclick=x")}`,
      '/boom/s3cr3t-value': '<iframe src=x>\u001b[2J\nGET forged',
    };
    const secret = ['-a', 'api_key=s3cr3t-value'];
    const { site, app } = await crawled(t, routes, ...secret);
    const page = await printed(app, 'report', 'shop', '-o', '-');
    assert.match(page, /Content-Security-Policy" content="default-src &apos;none&apos;/);
    assert.ok(page.includes(`${markup} ***`) && page.includes('&lt;iframe src=x&gt;\\u001b[2J'));
    assert.doesNotMatch(page, /<script|<img|<iframe|href="(?!http:)|s3cr3t/);

    const why = ['why', 'shop', site.url('/boom/s3cr3t-value')];
    assert.match(expectExit(await app.run(why), 2), /secret argument/);
    const answer = await printed(app, ...why, ...secret, '-a', `url=${site.url()}`);
    assert.match(answer, /boom\/\*\*\*.*<iframe src=x>\\u001b\[2J GET forged/s);
    assert.doesNotMatch(answer + (await printed(app, 'runs')), /s3cr3t/);
  });

  test('the history and the report show a failed run beside the good one', async (t) => {
    const shop = await catalogue(t, { settings: { RETRY_TIMES: 0 } });
    assert.match(expectExit(await shop.app.run(['report', 'shop']), 2), /shop has no run/);
    assert.match(expectExit(await shop.app.run(['runs']), 0), /no run/);
    expectExit(await shop.run(), 0);
    shop.state.page = (id) => (id < 2 ? 500 : '<p>redesigned</p>');
    expectExit(await shop.run(), 3);

    const history = await printed(shop.app, 'runs', 'shop');
    assert.match(history, / 2 +failed .* 21 +2 +18 +0 +shop -a url=\S+\n.* 1 +passed .* 21 +0 +20 +0 +shop/);
    const path = (await printed(shop.app, 'report', 'shop')).trim();
    assert.match(path, /^storage\/reports\/shop\..*\.2\.html$/);
    const text = shop.app.read(path).replace(/<[^>]+>/g, ' ');
    for (const fact of [/19 ok +2 failed/, /price +0% +−100 points +100% +http/, /200 × 19 +500 × 2/, /2 requests/]) {
      assert.match(text, fact);
    }
    await printed(shop.app, 'report', 'shop', '--run', '1', '-o', 'out/first.html');
    assert.match(shop.app.read('out/first.html'), /new table with id \(integer\).*<td>\d+\.50<\/td>/s);
  });

  test('all three work while the job runs', async (t) => {
    const shop = await catalogue(t, { page: (id) => (id < 19 ? productPage(id) : undefined) });
    const running = shop.start('-s', 'LOGSTATS_INTERVAL=0.15');
    await until(() => running.output.stderr.split('Progress: 20 done').length > 2);
    assert.match(await printed(shop.app, 'runs'), /1 +unfinished/);
    assert.match(await printed(shop.app, 'why', 'shop', shop.site.url('/p/19')), /state: +being fetched/);
    assert.match(await printed(shop.app, 'report', 'shop', '-o', '-'), /under way.*1 pending/s);
  });

  test('offline runs are found, and repairing one stays offline', async (t) => {
    const app = project(t);
    expectExit(await app.run(['banks', '--offline', '-O', 'banks.csv', '-s', 'CHECKS={minItems:99}']), 3);
    assert.match(await printed(app, 'runs', 'banks'), /failed .* banks --offline/);
    assert.match(await printed(app, 'report', 'banks'), /banks\.offline\./);
    assert.match(expectExit(await app.run(['retry', 'banks']), 3), /was offline.*crawl publish banks --offline/s);
    expectExit(await app.run(['publish', 'banks', '--offline']), 0);
    assert.equal(app.read('banks.csv').trim().split('\n').length, 11);
  });
});
