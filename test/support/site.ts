import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';

/**
 * Starts a web server on loopback, which stops when the test ends. `routes` is a function, or an object keyed by path
 * whose values are replies or functions; other paths answer 404. A function gets `(request, response)`, where `request`
 * also has `path`, `query` and `body`. A reply is HTML text, bytes, a status, or `{ status, headers, body }`. A function
 * that returns nothing answers by itself.
 */
export async function serve(t, routes) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://site');
    const body = await buffer(request).catch(() => '');
    Object.assign(request, { path: pathname, query: searchParams, body: body.toString() });
    const { method, url, headers } = request;
    requests.push({ method, url, headers, path: pathname, body: request.body, at: performance.now() });

    const route = typeof routes === 'function' ? routes : (routes[pathname] ?? 404);
    const reply = typeof route === 'function' ? await route(request, response) : route;
    if (reply !== undefined) send(response, reply);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });

  const origin = `http://127.0.0.1:${server.address().port}`;
  return {
    origin,
    requests,
    url: (path = '/') => origin + path,
    hits: (path) => requests.filter((request) => request.path === path).length,
    /** Every request but those for robots.txt. */
    pages: () => requests.filter((request) => request.path !== '/robots.txt'),
  };
}

export function redirect(location, status = 302, headers = {}) {
  return { status, headers: { location, ...headers } };
}

function send(response, reply) {
  if (typeof reply === 'number') return send(response, { status: reply });
  if (typeof reply === 'string' || reply instanceof Uint8Array) return send(response, { body: reply });
  response.writeHead(reply.status ?? 200, { 'content-type': 'text/html', ...reply.headers }).end(reply.body);
}
