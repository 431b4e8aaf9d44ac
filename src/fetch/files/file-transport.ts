import { fileURLToPath } from 'node:url';
import type { Order, Reply, Transport } from '../transport.ts';
import { fileReply } from './file-reply.ts';

/** Serves `file:` URLs. The body stays on disk, so no size limit applies. */
export class FileTransport implements Transport {
  async fetch(order: Order): Promise<Reply> {
    return fileReply(order, fileURLToPath(order.url));
  }

  async close(): Promise<void> {}
}
