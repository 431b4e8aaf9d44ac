// Column types, with what `sys.columns` says of each and the values that it refuses.
import { sqlError } from './errors.ts';

const DATE_TIME = /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d{1,7})?Z?)?$/;

function refuseUnless(isFine, failure, detail) {
  if (!isFine) throw sqlError(failure, detail);
}

function number(wire, bytes, fits) {
  return {
    wire,
    bytes,
    affinity: wire === 'float' ? 'REAL' : 'INTEGER',
    check(value, column) {
      refuseUnless(!Buffer.isBuffer(value), 'typeClash', column);
      refuseUnless(!Number.isNaN(Number(value)), 'conversion', value);
      refuseUnless(fits(value), 'overflow', column);
    },
  };
}

function integer(bytes, least = -(2 ** (8 * bytes - 1))) {
  const fits = (value) => Number.isInteger(Number(value)) && value >= least && value < least + 2 ** (8 * bytes);
  return number(bytes === 8 ? 'bigint' : 'int', bytes, fits);
}

function decimal(digits = 18, scale = 0) {
  return { ...number('float', 17, (value) => Math.abs(Number(value)) < 10 ** (digits - scale)), digits, scale };
}

function parsed(wire, pattern, scale) {
  const check = (value) => refuseUnless(typeof value === 'string' && pattern.test(value), 'conversion', value);
  return { wire, bytes: 8, scale, affinity: 'TEXT', check };
}

function sized(wire, unitBytes, length = 1) {
  refuseUnless(length === 'max' || length * unitBytes <= 8000, 'syntax', length);
  return {
    wire,
    bytes: length === 'max' ? -1 : length * unitBytes,
    isText: wire === 'nvarchar',
    affinity: wire === 'nvarchar' ? 'TEXT' : 'BLOB',
    check(value, column) {
      refuseUnless(Buffer.isBuffer(value) === (wire === 'varbinary'), 'typeClash', column);
      refuseUnless(length === 'max' || (value.length ?? 0) <= length, 'truncated', column);
      // A real server stores a question mark and says nothing.
      refuseUnless(unitBytes === 2 || wire === 'varbinary' || !/[^\0-ÿ]/.test(value), 'typeClash', column);
    },
  };
}

const TYPES = {
  bit: () => number('bit', 1, (value) => Number(value) === 0 || Number(value) === 1),
  tinyint: () => integer(1, 0),
  smallint: () => integer(2),
  int: () => integer(4),
  bigint: () => integer(8),
  float: () => number('float', 8, (value) => Number.isFinite(Number(value))),
  decimal,
  numeric: decimal,
  date: () => parsed('date', DATE_TIME, 0),
  datetime: () => parsed('datetime2', DATE_TIME, 3),
  datetime2: (scale = 7) => parsed('datetime2', DATE_TIME, scale),
  uniqueidentifier: () => parsed('nvarchar', /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i),
  nvarchar: (length) => sized('nvarchar', 2, length),
  varchar: (length) => sized('nvarchar', 1, length),
  varbinary: (length) => sized('varbinary', 1, length),
};

export function readType(text) {
  const declared = text.toLowerCase().replaceAll(' ', '');
  const [name, ...sizes] = declared.split(/[(),]/).filter(Boolean);
  refuseUnless(Object.hasOwn(TYPES, name), 'noType', name);
  return { name, declared, ...TYPES[name](...sizes.map((size) => (size === 'max' ? size : Number(size)))) };
}
