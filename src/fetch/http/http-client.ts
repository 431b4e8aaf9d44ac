import type { OpenStream, Transport } from '../transport.ts';

/** A transport for HTTP, which can also hand a body on as it arrives. */
export interface HttpClient extends Transport {
  stream: OpenStream;
}
