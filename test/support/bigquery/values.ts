// Reads JSON rows as BigQuery does. A stored TIMESTAMP is a Date, BYTES a Buffer, and a large INTEGER a bigint.
import { invalid } from './refusals.ts';
import { findField } from './schema.ts';

const DATE = '(?!0000)\\d{4}-\\d\\d-\\d\\d';
const TIME = '([01]\\d|2[0-3]):[0-5]\\d:[0-5]\\d(\\.\\d{1,6})?';
const matches = (value, pattern) => typeof value === 'string' && new RegExp(`^${pattern}$`).test(value);
const isRealDay = (text) => new Date(text.slice(0, 10)).toJSON()?.startsWith(text.slice(0, 10));

/** Each gives the stored value, or nothing when the type cannot hold it. */
const READERS = {
  STRING(value, { maxLength }) {
    const text = String(value);
    if (text.isWellFormed() && !(maxLength && [...text].length > Number(maxLength))) return text;
  },
  INTEGER(value) {
    if (Number.isSafeInteger(value)) return value;
    if (!matches(value, '-?\\d+') || BigInt.asIntN(64, BigInt(value)) !== BigInt(value)) return;
    return Number.isSafeInteger(Number(value)) ? Number(value) : BigInt(value);
  },
  FLOAT(value) {
    if (typeof value === 'number' || matches(value, '(NaN|-?Infinity|-?[\\d.]+(e[-+]?\\d+)?)')) return Number(value);
  },
  BOOLEAN(value) {
    if (/^(true|false)$/i.test(value)) return /true/i.test(value);
  },
  BYTES(value) {
    if (matches(value, '[A-Za-z0-9+/]*={0,2}') && value.length % 4 === 0) return Buffer.from(value, 'base64');
  },
  TIMESTAMP(value) {
    if (typeof value === 'number') return new Date(value * 1000);
    if (!matches(value, `${DATE}([T ]${TIME}(Z|[-+]\\d\\d:\\d\\d)?)?`) || !isRealDay(value)) return;
    const time = new Date(/[T ][\d:.]+$/.test(value) ? `${value}Z` : value);
    const microseconds = Number(/\.\d{3}(\d+)/.exec(value)?.[1].padEnd(3, '0'));
    return microseconds ? Object.assign(time, { microseconds }) : time;
  },
  DATE: (value) => (matches(value, DATE) && isRealDay(value) ? value : undefined),
  DATETIME: (value) => (matches(value, `${DATE}([T ]${TIME})?`) && isRealDay(value) ? value : undefined),
  TIME: (value) => (matches(value, TIME) ? value : undefined),
  NUMERIC: (value, field) => readDecimal(value, field, 38, 9),
  BIGNUMERIC: (value, field) => readDecimal(value, field, 76, 38),
  GEOGRAPHY: (value) => (matches(value, '(MULTI)?(POINT|LINESTRING|POLYGON) ?\\(.+\\)') ? value : undefined),
};

function readDecimal(value, field, precision, scale) {
  const [, whole, fraction = ''] = /^-?0*(\d*)(?:\.(\d+))?$/.exec(value) ?? [];
  const places = Number(field.precision ? (field.scale ?? 0) : scale);
  if (value === '' || whole === undefined || fraction.length > places) return;
  if (whole.length <= Number(field.precision ?? precision) - places) return String(value);
}

/** A load takes a JSON column's value as it is; `insertAll` takes its text. */
export function readRow(fields, json, isStreamed = false) {
  const given = new Map();
  for (const [name, value] of Object.entries(json)) {
    const field = findField(fields, name);
    if (!field) throw invalid(`no such field: ${name}.`);
    if (given.has(field)) throw invalid(`Multiple definitions of field: ${name}.`);
    given.set(field, value);
  }
  return Object.fromEntries(fields.map((field) => [field.name, readField(field, given.get(field), isStreamed)]));
}

function readField(field, value, isStreamed) {
  if (value === undefined || value === null) {
    if (field.mode === 'REQUIRED') throw invalid(`Missing required field: ${field.name}.`);
    if (field.mode === 'REPEATED' && value === null) throw invalid(`Field value of ${field.name} cannot be empty.`);
    return field.mode === 'REPEATED' ? [] : null;
  }
  if (field.mode !== 'REPEATED') return readValue(field, value, isStreamed);
  if (!Array.isArray(value)) throw invalid(`Repeated field must be imported as a JSON array. Field: ${field.name}.`);
  if (value.includes(null)) throw invalid(`Only optional fields can be set to NULL. Field: ${field.name}.`);
  return value.map((element) => readValue(field, element, isStreamed));
}

function readValue(field, value, isStreamed) {
  if (field.type === 'JSON') return isStreamed ? readJsonText(field, value) : value;
  if (Array.isArray(value)) throw invalid(`Array specified for non-repeated field: ${field.name}.`);
  if ((typeof value === 'object') !== (field.type === 'RECORD')) {
    throw invalid(`This field: ${field.name} is ${field.type === 'RECORD' ? 'a' : 'not a'} record.`);
  }
  const stored = field.fields ? readRow(field.fields, value, isStreamed) : READERS[field.type](value, field);
  if (stored === undefined && isStreamed && field.type === 'INTEGER') throw invalid('Cannot convert value to integer.');
  if (stored === undefined) {
    throw invalid(`Could not convert value to ${field.type}. Field: ${field.name}; Value: ${value}`);
  }
  return stored;
}

function readJsonText(field, value) {
  try {
    if (typeof value === 'string') return JSON.parse(value);
  } catch {
    throw invalid(`syntax error while parsing value of field ${field.name}`);
  }
  throw invalid(`This field: ${field.name} is not a record.`);
}

/** A stored row with the columns that its table has gained since. */
export function completeRow(fields, row) {
  const complete = (field) => {
    const value = Object.hasOwn(row, field.name) ? row[field.name] : null;
    if (field.mode === 'REPEATED') {
      return (value ?? []).map((one) => (field.fields ? completeRow(field.fields, one) : one));
    }
    return field.fields && value !== null ? completeRow(field.fields, value) : value;
  };
  return Object.fromEntries(fields.map((field) => [field.name, complete(field)]));
}

/** A row as query results carry it. */
export function wireRow(fields, row, hasMicroseconds) {
  const wire = (field, value) => {
    if (value === null) return null;
    if (field.fields) return wireRow(field.fields, value, hasMicroseconds);
    if (field.type === 'JSON') return JSON.stringify(value);
    if (field.type === 'BYTES') return value.toString('base64');
    if (field.type !== 'TIMESTAMP') return String(value);
    return String(hasMicroseconds ? BigInt(+value) * 1000n + BigInt(value.microseconds ?? 0) : value / 1000);
  };
  const cell = (field) => {
    const value = row[field.name];
    return { v: field.mode === 'REPEATED' ? value.map((one) => ({ v: wire(field, one) })) : wire(field, value) };
  };
  return { f: fields.map(cell) };
}
