import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { searchGranules, searchUrl } from '../../crawlers/so2/cmr.ts';
import { Earthdata } from '../../crawlers/so2/earthdata.ts';
import { SILENT } from '../../src/log/logger.ts';
import { Response } from '../../src/spider/response.ts';
import { needsShared, shared } from '../support/needs.ts';

test('days are whole UTC days, and what is not a day or a time is refused', () => {
  const temporal = (args) => new URL(searchUrl(args)).searchParams.get('temporal');
  assert.equal(temporal({ from: '2024-09-01', to: '2024-09-01' }), '2024-09-01T00:00:00.000Z,2024-09-01T23:59:59.999Z');
  assert.equal(temporal({ from: '2024-09-01T12:00+02:00' }), '2024-09-01T10:00:00.000Z,');
  for (const from of ['01/09/2024', '2024-02-30', '2024-13-01', '2024-09-01T12:00', '', undefined]) {
    assert.throws(() => searchUrl({ from, to: '2025-01-01' }), { name: 'UsageError', message: /-a from takes a day/ });
  }
  assert.throws(() => searchUrl({ from: '2024-09-02', to: '2024-09-01' }), /is before/);
});

test('a search follows the recorded pages, and fails if they end early', needsShared(), async () => {
  // The recorded granules are HDF4 files, which the job would pass over.
  const text = readFileSync(shared('data', 'so2', 'cmr_pages.json'), 'utf8').replaceAll('.hdf"', '.h5"');
  const pages = JSON.parse(text);
  const search = (hits) => {
    const fetch = async ({ url, headers }) => {
      const page = pages.find((page) => page.requestHeaders['cmr-search-after'] === headers['cmr-search-after']);
      const body = JSON.stringify({ hits, items: page?.body.items ?? [] });
      return new Response({ url, body, headers: { 'cmr-search-after': page?.responseHeaders['CMR-Search-After'] } });
    };
    return searchGranules({ fetch }, pages[0].url, SILENT);
  };

  const granules = await search(pages.length * 2);
  assert.equal(granules.length, pages.length * 2);
  assert.equal(granules[0].name, 'MOD02QKM.A2000055.0005.061.2017171194850.h5');
  assert.deepEqual(granules[0].checksum, { algorithm: 'md5', value: 'f354ac721cb0f66e1da78b420e734c6a' });
  await assert.rejects(search(1000), /CMR stopped after 20 of 1000 granules/);
});

test('a token goes only to NASA, and only over https', () => {
  const hosts = ['https://data.gesdisc.earthdata.nasa.gov', 'http://old.nasa.gov', 'https://nasa.gov.example'];
  const origins = [];
  const session = { setHeader: (origin) => origins.push(origin) };
  const files = hosts.map((host) => ({ url: `${host}/a.h5` }));
  new Earthdata({ EARTHDATA_TOKEN: 'token', EARTHDATA_USERNAME: '' }).authorize(session, files);
  assert.deepEqual(origins, hosts.slice(0, 1));
});
