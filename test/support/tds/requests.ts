// What a client sends ([MS-TDS] 2.2.6).
import { Reader } from './bytes.ts';
import { readType } from './values.ts';

const SP_EXECUTESQL = 10;
const TRANSACTION_VERBS = { 5: 'begin', 7: 'commit', 8: 'rollback' };
const TOKEN = { columns: 0x81, row: 0xd1, done: 0xfd };

export function readLogin(body) {
  function field(at) {
    const start = body.readUInt16LE(at);
    return Buffer.from(body.subarray(start, start + 2 * body.readUInt16LE(at + 2)));
  }
  const unscramble = (byte) => ((byte ^ 0xa5) << 4) | ((byte ^ 0xa5) >> 4);
  return {
    user: field(40).toString('utf16le'),
    password: field(44).map(unscramble).toString('utf16le'),
    database: field(68).toString('utf16le'),
  };
}

function afterHeaders(body) {
  return body.subarray(body.readUInt32LE());
}

export function readBatch(body) {
  return afterHeaders(body).toString('utf16le');
}

export function readTransactionVerb(body) {
  return TRANSACTION_VERBS[afterHeaders(body).readUInt16LE()];
}

/** A call of sp_executesql: the statement, the declarations of its parameters, then their values. */
export function readCall(body) {
  const reader = new Reader(afterHeaders(body));
  if (reader.uint(2) !== 0xffff || reader.uint(2) !== SP_EXECUTESQL) throw new Error('Unknown procedure.');
  reader.take(2);

  const values = [];
  while (reader.remaining > 0) {
    const name = reader.text(1);
    reader.take(1);
    values.push([name, readType(reader).read()]);
  }
  return { sql: values[0][1], parameters: new Map(values.slice(2)) };
}

export function readBulk(body) {
  const reader = new Reader(body);
  if (reader.uint(1) !== TOKEN.columns) throw new Error('A bulk load starts with its columns.');
  const columns = Array.from({ length: reader.uint(2) }, () => {
    reader.take(4);
    const nullable = (reader.uint(2) & 1) === 1;
    return { nullable, ...readType(reader), name: reader.text(1) };
  });

  const rows = [];
  for (let token = reader.uint(1); token !== TOKEN.done; token = reader.uint(1)) {
    if (token !== TOKEN.row) throw new Error(`Unknown token ${token}.`);
    rows.push(columns.map((column) => column.read()));
  }
  return { columns, rows };
}
