// The tokens that a reply is made of ([MS-TDS] 2.2.7).
import { join, sized, text, uint } from './bytes.ts';
import { COLLATION, WRITERS } from './values.ts';

export const DONE = { batch: 0xfd, procedure: 0xfe, statement: 0xff };
export const STATUS = { final: 0, more: 1, error: 2, count: 0x10 };

const NOTHING = Buffer.of(0);
const TRANSACTION_ID = sized(1, uint(8, 1));

export function done(token, status = STATUS.final, count = 0) {
  return join(token, uint(2, status), uint(2, 0), uint(8, count));
}

export function failure({ number, severity, message }) {
  const body = join(uint(4, number), 1, severity, text(2, message), text(1, 'test'), text(1, ''), uint(4, 1));
  return join(0xaa, sized(2, body));
}

function change(type, now, before) {
  return join(0xe3, sized(2, join(type, now, before)));
}

export const BEGUN = change(8, TRANSACTION_ID, NOTHING);
export const COMMITTED = change(9, NOTHING, TRANSACTION_ID);
export const ROLLED_BACK = change(10, NOTHING, TRANSACTION_ID);

/** Two options: the version, and whether encryption is required (3) or not supported (2). */
export function prelogin(hasTls) {
  return join(0, 0, 11, 0, 6, 1, 0, 17, 0, 1, 0xff, 16, 0, 0, 0, 0, 0, hasTls ? 3 : 2);
}

export function loggedIn() {
  const acknowledgement = join(1, 0x74, 0, 0, 4, text(1, 'Microsoft SQL Server'), 16, 0, 0, 0);
  return join(change(7, sized(1, COLLATION), NOTHING), 0xad, sized(2, acknowledgement), done(DONE.batch));
}

export function resultSet({ columns, rows }) {
  const writers = columns.map(({ type }) => WRITERS[type]);
  const heads = columns.map(({ name }, index) => join(uint(4, 0), uint(2, 1), writers[index].info, text(1, name)));
  const writeRow = (row) => row.map((value, index) => writers[index].write(value));
  return join(
    0x81,
    uint(2, columns.length),
    heads,
    rows.map((row) => join(0xd1, writeRow(row))),
  );
}
