import type { Settings } from '../../settings/schema.ts';
import type { Resolver } from '../addresses.ts';
import type { Order, Reply, StreamedReply } from '../transport.ts';
import { BufferedExchange } from './buffered-exchange.ts';
import { Connections } from './connections.ts';
import type { HttpClient } from './http-client.ts';
import { limitsOf } from './limits.ts';
import { RemoteGuard } from './remote-guard.ts';
import { StreamedExchange } from './streamed-exchange.ts';

export class UndiciClient implements HttpClient {
  readonly #settings: Settings;
  readonly #connections: Connections;
  readonly #guard: RemoteGuard;

  constructor(settings: Settings, resolve: Resolver) {
    this.#settings = settings;
    this.#connections = new Connections(settings.DOWNLOAD_CONNECT_TIMEOUT, resolve);
    this.#guard = new RemoteGuard(resolve);
  }

  fetch(order: Order): Promise<Reply> {
    return order.proxy ? this.#guard.check(order).then(() => this.#gather(order)) : this.#gather(order);
  }

  async stream(order: Order): Promise<StreamedReply> {
    if (order.proxy) await this.#guard.check(order);
    const uncompressed = { ...order, headers: { ...order.headers, 'accept-encoding': 'identity' } };
    const { timeoutMs } = limitsOf(order, this.#settings);
    return new Promise((resolve, reject) => {
      new StreamedExchange(this.#connections, uncompressed, timeoutMs, resolve, reject).send();
    });
  }

  close(): Promise<void> {
    return this.#connections.close();
  }

  #gather(order: Order): Promise<Reply> {
    return new Promise((resolve, reject) => {
      new BufferedExchange(this.#connections, order, limitsOf(order, this.#settings), resolve, reject).send();
    });
  }
}
