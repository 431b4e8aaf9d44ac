import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { FetchError } from '../transport.ts';

// SOCKS 5, from RFC 1928. Chromium offers no authentication, and always sends the host as a name.
const NO_AUTHENTICATION = Uint8Array.of(5, 0);
const HOST_AS_NAME = 3;
const SUCCEEDED = Uint8Array.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0);
const FAILED = Uint8Array.of(5, 1, 0, 1, 0, 0, 0, 0, 0, 0);

const MAX_REFUSALS = 1000;

/** Opens a connection. It refuses an address with a `FetchError`, thrown or as the socket's error. */
export type Connect = (host: string, port: number) => Socket;

/**
 * A SOCKS proxy on loopback that makes the browser's connections for it. Unlike a look at each request, it also covers
 * frames, workers and WebSockets, and a name cannot resolve to one address for the check and another for the connection.
 */
export class Tunnel {
  readonly #connect: Connect;
  readonly #clients = new Set<Socket>();
  readonly #refusals = new Map<string, FetchError>();
  readonly #server = createServer({ noDelay: true }, (client) => void this.#serve(client));

  constructor(connect: Connect) {
    this.#connect = connect;
  }

  /** Gives the proxy's URL. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return `socks5://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Why a host was last refused. The protocol cannot tell the browser. */
  refusalOf(host: string): FetchError | undefined {
    return this.#refusals.get(host);
  }

  close(): void {
    this.#server.close();
    for (const client of this.#clients) client.destroy();
  }

  async #serve(client: Socket): Promise<void> {
    this.#clients.add(client);
    client.on('close', () => this.#clients.delete(client)).on('error', () => {});
    let host = '';
    try {
      await once(client, 'data');
      client.write(NO_AUTHENTICATION);
      const [request] = (await once(client, 'data')) as [Buffer];
      if (request[3] !== HOST_AS_NAME) throw new Error('Not a request from Chromium.');
      const hostEnd = 5 + request.readUInt8(4);
      host = request.toString('latin1', 5, hostEnd);

      const upstream = this.#connect(host, request.readUInt16BE(hostEnd));
      client.on('close', () => upstream.destroy());
      await once(upstream, 'connect');
      this.#refusals.delete(host);
      client.write(SUCCEEDED);
      pipeline(client, upstream, client, () => {});
    } catch (error) {
      if (this.#refusals.size >= MAX_REFUSALS) this.#refusals.clear();
      if (error instanceof FetchError) this.#refusals.set(host, error);
      client.end(FAILED);
    }
  }
}
