// One loopback server for all sequences. It notes what it served to the command under way.
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';

export async function startServer() {
  let visit;
  const server = createServer(async (request, response) => {
    const own = visit;
    if (own === undefined) return response.writeHead(503).end();
    const { url, headers } = request;
    const body = request.method === 'POST' ? await text(request).catch(() => '') : '';
    const [path] = url.split('?');
    const otherCommand = own.onRequest(++own.requests);
    if (otherCommand !== undefined) {
      await otherCommand;
      visit = own;
    }
    const page = { ...own.shop.page(path, { url, headers, body }), servedAt: Date.now() };
    own.served.set(path, page);
    if (page.data === undefined)
      return response.writeHead(page.sentStatus ?? page.status).end(`Solve the captcha. ${page.servedAt}`);

    const etag = `"${hash('md5', JSON.stringify(page.data))}"`;
    if (page.hasEtag) response.setHeader('etag', etag);
    page.isUnchanged = page.hasEtag && headers['if-none-match'] === etag;
    if (page.isUnchanged) return response.writeHead(304).end();
    for (const [name, value] of Object.entries(page.headers ?? {})) response.setHeader(name, value);
    response.setHeader('content-type', page.type ?? 'application/json');
    response.end(page.text ?? JSON.stringify({ ...page.data, servedAt: page.servedAt }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    origin: `http://127.0.0.1:${server.address().port}`,
    /**
     * Serves `shop` to the next command, and gives a map that fills with the pages, by path. If `onRequest` gives a
     * promise, the answer waits for it.
     */
    async open(shop, onRequest) {
      // A killed command may have left a request on its way. It takes one turn to accept, and one to read.
      visit = undefined;
      for (let turn = 0; turn < 3; turn++) await setImmediate();
      visit = { shop, onRequest, requests: 0, served: new Map() };
      return visit.served;
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
