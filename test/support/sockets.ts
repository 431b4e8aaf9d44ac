import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect, createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { scratchFolder } from './project.ts';

async function listen(t, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return server.address().port;
}

/** An origin on loopback where a server was a moment ago. */
export async function closedOrigin() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return `http://127.0.0.1:${port}`;
}

/** An HTTPS server with a self-signed certificate, which is in the file `certificate`. It needs `openssl`. */
export async function serveTls(t, handler = (_request, response) => response.end('secure')) {
  const folder = scratchFolder(t);
  const [key, certificate] = [join(folder, 'key.pem'), join(folder, 'certificate.pem')];
  const request = 'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test -addext';
  const files = ['-keyout', key, '-out', certificate];
  execFileSync('openssl', [...request.split(' '), 'subjectAltName=IP:127.0.0.1', ...files], { stdio: 'ignore' });
  const port = await listen(t, createTlsServer({ key: readFileSync(key), cert: readFileSync(certificate) }, handler));
  return { origin: `https://127.0.0.1:${port}`, certificate };
}

/** A proxy that answers plain requests itself and tunnels to loopback ports. `credentials` are `user:password`. */
export async function serveProxy(t, credentials = undefined) {
  const requests = [];

  function admits({ method, url, headers }) {
    requests.push({ method, url, headers });
    return !credentials || headers['proxy-authorization'] === `Basic ${btoa(credentials)}`;
  }

  const server = createServer((request, response) => {
    response.writeHead(admits(request) ? 200 : 407).end(`proxied ${request.url}`);
  });
  server.on('connect', (request, socket) => {
    socket.on('error', () => {});
    if (!admits(request)) return socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    const target = connect(Number(request.url.split(':')[1]), '127.0.0.1').on('error', () => socket.destroy());
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(target).pipe(socket);
    t.after(() => target.destroy());
  });
  return { origin: `http://127.0.0.1:${await listen(t, server)}`, requests };
}

/** A SOCKS5 proxy without a password, which leads to loopback ports. */
export async function serveSocks(t) {
  const ports = [];
  const server = createTcpServer(async (socket) => {
    socket.on('error', () => {});
    await once(socket, 'data');
    socket.write(Buffer.from([5, 0]));
    const [request] = await once(socket, 'data');
    ports.push(request.readUInt16BE(request.length - 2));
    const target = connect(ports.at(-1), '127.0.0.1').on('error', () => socket.destroy());
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    socket.pipe(target).pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return { origin: `socks5://127.0.0.1:${server.address().port}`, ports };
}
