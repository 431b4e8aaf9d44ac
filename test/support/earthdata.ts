// A stand-in for NASA's search and downloads: CMR, a data host, Earthdata Login, and storage behind signed URLs.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { shared } from './needs.ts';
import { redirect, serve } from './site.ts';

export const ACCOUNT = { EARTHDATA_USERNAME: 'volcano-lab', EARTHDATA_PASSWORD: 'pä55:w0rd-of-the-lab' };
export const TOKEN = 'eyJ0.token-of-the-lab';

const BASIC = `Basic ${Buffer.from(Object.values(ACCOUNT).join(':')).toString('base64')}`;
const PAGE_LIMIT = 2;

/**
 * Serves `files`, an object of contents by name, which a test may change. `state.approved = false` is an account that
 * has not approved the data centre, and `state.intercept` may answer for the storage.
 */
export async function earthdata(t, files) {
  const state = { approved: true, intercept: undefined };

  const storage = await serve(t, (request, response) => {
    if (request.query.get('signature') === null) return 403;
    if (request.headers.authorization) return 400;
    if (state.intercept) return state.intercept(request, response);
    return files[decodeURIComponent(request.path.slice(1))] ?? 404;
  });

  const login = await serve(t, {
    '/oauth/authorize': ({ headers, query }) => {
      if (headers.authorization !== BASIC) return { status: 401, body: 'HTTP Basic: Access denied.' };
      if (!state.approved) return '<!DOCTYPE html><title>Approve this application</title>';
      return redirect(`${query.get('redirect_uri')}?code=granted&state=${encodeURIComponent(query.get('state'))}`);
    },
  });

  const data = await serve(t, ({ path, query, headers }) => {
    if (path === '/login') return redirect(query.get('state'), 302, { 'set-cookie': 'session=granted; Path=/' });
    if (!path.startsWith('/data/')) return 404;
    if (headers.authorization === `Bearer ${TOKEN}` || headers.cookie?.includes('session=granted')) {
      return redirect(storage.url(`${path.slice('/data'.length)}?signature=${data.requests.length}`), 303);
    }
    const back = new URLSearchParams({ redirect_uri: data.url('/login'), state: path });
    return redirect(login.url(`/oauth/authorize?${back}`));
  });

  const cmr = await serve(t, {
    '/search/granules.umm_json': ({ headers }) => {
      const names = Object.keys(files);
      const start = headers['cmr-search-after'] ? JSON.parse(headers['cmr-search-after'])[2] : 0;
      const items = names
        .slice(start, start + PAGE_LIMIT)
        .map((name) => recordOf(data.url(`/data/${encodeURIComponent(name)}`), files[name]));
      return {
        headers: {
          'content-type': 'application/vnd.nasa.cmr.umm_results+json;version=1.6.6; charset=utf-8',
          'cmr-hits': names.length,
          'cmr-search-after': JSON.stringify(['ges_disc', 1725148800000, start + items.length]),
        },
        body: JSON.stringify({ hits: names.length, took: 1, items }),
      };
    },
  });

  const args = ['-a', `cmr_url=${cmr.origin}`, '-a', `login_url=${login.origin}`];
  return { cmr, data, login, storage, state, args };
}

/** A recorded granule of GES DISC, with its download link and checksum replaced. */
function recordOf(url, content) {
  const [record] = JSON.parse(readFileSync(shared('data', 'so2', 'cmr_granule.json'), 'utf8')).items;
  record.umm.RelatedUrls.find((link) => link.Type === 'GET DATA').URL = url;
  const Value = createHash('md5').update(content).digest('hex');
  record.umm.DataGranule.ArchiveAndDistributionInformation[0].Checksum = { Algorithm: 'MD5', Value };
  return record;
}
