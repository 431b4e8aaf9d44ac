// Types and values on the wire ([MS-TDS] 2.2.5.4 and 2.2.5.5), for the types that the tests meet.
import { DAY_MS } from '../../../src/time.ts';
import { join, sized, uint } from './bytes.ts';

const WIRE = { int: 0x26, date: 0x28, datetime2: 0x2a, bit: 0x68, float: 0x6d, varbinary: 0xa5, nvarchar: 0xe7 };
const UNBOUNDED = 0xffff;
const DAYS_TO_1970 = 719_162;

/** SQL_Latin1_General_CP1_CI_AS, the default of a new server. */
export const COLLATION = Buffer.of(0x09, 0x04, 0xd0, 0x00, 0x34);

/** Reads a TYPE_INFO. `declared` is how T-SQL spells the type, and `read` takes one value of it. */
export function readType(reader) {
  const id = reader.uint(1);
  const short = (declared, decode) => ({
    declared,
    read() {
      const bytes = reader.take(reader.uint(1));
      return bytes.length === 0 ? null : decode(bytes);
    },
  });

  if (id === WIRE.nvarchar || id === WIRE.varbinary) return readLongType(reader, id === WIRE.nvarchar);
  const size = reader.uint(1);
  if (id === WIRE.bit) return short('bit', (bytes) => bytes[0] === 1);
  if (id === WIRE.float && size === 8) return short('float', (bytes) => bytes.readDoubleLE());
  if (id === WIRE.int && size === 8) return short('bigint', (bytes) => bytes.readBigInt64LE());
  if (id === WIRE.int && size === 4) return short('int', (bytes) => BigInt(bytes.readInt32LE()));
  throw new Error(`Unknown type ${id} of size ${size}.`);
}

function readLongType(reader, isText) {
  const maxBytes = reader.uint(2);
  if (isText) reader.take(COLLATION.length);
  const length = maxBytes === UNBOUNDED ? 'max' : maxBytes / (isText ? 2 : 1);
  return {
    declared: `${isText ? 'nvarchar' : 'varbinary'}(${length})`,
    read() {
      const bytes = maxBytes === UNBOUNDED ? readChunks(reader) : readBounded(reader, maxBytes);
      return isText && bytes ? bytes.toString('utf16le') : bytes;
    },
  };
}

function readBounded(reader, maxBytes) {
  const size = reader.uint(2);
  if (size === UNBOUNDED) return null;
  if (size > maxBytes) throw new Error('A value is longer than its type.');
  return reader.take(size);
}

function readChunks(reader) {
  if (reader.take(8).readBigInt64LE() === -1n) return null;
  const chunks = [];
  for (let size = reader.uint(4); size > 0; size = reader.uint(4)) chunks.push(reader.take(size));
  return Buffer.concat(chunks);
}

function shortWriter(id, size, encode) {
  return { info: join(id, size), write: (value) => sized(1, value === null ? Buffer.alloc(0) : encode(value)) };
}

function longWriter(info, encode) {
  return {
    info,
    write(value) {
      if (value === null) return uint(8, -1);
      const bytes = encode(value);
      return join(uint(8, bytes.length), bytes.length > 0 ? sized(4, bytes) : [], uint(4, 0));
    },
  };
}

function writeDay(text) {
  return uint(3, Date.parse(text.slice(0, 10)) / DAY_MS + DAYS_TO_1970);
}

function writeTime(text) {
  const [hours = 0, minutes = 0, seconds = 0] = text.slice(11).replace('Z', '').split(':').map(Number);
  return join(uint(5, Math.round(((hours * 60 + minutes) * 60 + seconds) * 1e7)), writeDay(text));
}

/** How the values of a result go out, by the name of their type. */
export const WRITERS = {
  bit: shortWriter(WIRE.bit, 1, (value) => uint(1, value)),
  int: shortWriter(WIRE.int, 4, (value) => uint(4, value)),
  bigint: shortWriter(WIRE.int, 8, (value) => uint(8, value)),
  float: shortWriter(WIRE.float, 8, (value) => Buffer.from(Float64Array.of(Number(value)).buffer)),
  date: shortWriter(WIRE.date, [], writeDay),
  datetime2: shortWriter(WIRE.datetime2, 7, writeTime),
  varbinary: longWriter(join(WIRE.varbinary, uint(2, UNBOUNDED)), (value) => value),
  nvarchar: longWriter(join(WIRE.nvarchar, uint(2, UNBOUNDED), COLLATION), (value) => Buffer.from(value, 'utf16le')),
};
