// Messages in packets ([MS-TDS] 2.2.3), and the TLS handshake that travels inside PRELOGIN packets.
import { Duplex } from 'node:stream';
import { TLSSocket } from 'node:tls';

export const MESSAGE = { batch: 1, rpc: 3, reply: 4, bulk: 7, transaction: 14, login: 16, prelogin: 18 };

const HEADER_BYTES = 8;
const BODY_BYTES = 4096 - HEADER_BYTES;
const LAST_PACKET = 1;

function packets(type, body) {
  const parts = [];
  for (let start = 0; start < body.length; start += BODY_BYTES) {
    const part = body.subarray(start, start + BODY_BYTES);
    const header = Buffer.of(type, start + BODY_BYTES >= body.length ? LAST_PACKET : 0, 0, 0, 0, 0, 1, 0);
    header.writeUInt16BE(HEADER_BYTES + part.length, 2);
    parts.push(header, part);
  }
  return Buffer.concat(parts);
}

/** A listener for `data` that calls `onMessage(type, body)` with each whole message. */
function assembler(onMessage) {
  let pending = Buffer.alloc(0);
  let bodies = [];
  return (data) => {
    pending = Buffer.concat([pending, data]);
    while (pending.length >= HEADER_BYTES && pending.length >= pending.readUInt16BE(2)) {
      const packet = pending.subarray(0, pending.readUInt16BE(2));
      pending = pending.subarray(packet.length);
      bodies.push(packet.subarray(HEADER_BYTES));
      if (packet[1] & LAST_PACKET) {
        onMessage(packet[0], Buffer.concat(bodies));
        bodies = [];
      }
    }
  };
}

export class Channel {
  #socket;
  #stream;
  #onMessage;

  constructor(socket, onMessage) {
    this.#socket = socket;
    this.#stream = socket;
    this.#onMessage = onMessage;
    socket.on('data', assembler(onMessage));
  }

  reply(body) {
    this.#stream.write(packets(MESSAGE.reply, body));
  }

  startTls({ key, cert }) {
    const socket = this.#socket;
    let isSecure = false;
    const encrypted = new Duplex({
      read() {},
      write(data, _encoding, done) {
        socket.write(isSecure ? data : packets(MESSAGE.prelogin, data));
        done();
      },
    });
    const unwrap = assembler((_type, body) => encrypted.push(body));
    socket.removeAllListeners('data').on('data', (data) => {
      // A TLS record starts with 20 to 23, so it cannot be taken for a PRELOGIN packet.
      isSecure ||= data[0] === 23;
      if (isSecure) encrypted.push(data);
      else unwrap(data);
    });
    this.#stream = new TLSSocket(encrypted, { isServer: true, key, cert });
    this.#stream.on('data', assembler(this.#onMessage)).on('error', () => socket.destroy());
  }
}
