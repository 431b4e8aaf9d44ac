// The statements that change tables, by their exact grammar. Anything else is a user's SELECT or a syntax error.
import { isDeepStrictEqual } from 'node:util';
import { checkPartitionFilter, storeRows } from './partitions.ts';
import { invalidQuery, Refusal } from './refusals.ts';
import { findField, typesByPath } from './schema.ts';
import { LITERAL, runSelect, TABLE_NAMES, textOf } from './select.ts';
import { completeRow } from './values.ts';

const NAME = '`[^`]+`';
const TARGET = `(?<target>${NAME})`;
const SOURCE = `(?<source>${NAME})`;
const KEYS = `(?<keys>\\k<t>\\.${NAME} = \\k<s>\\.${NAME}(?: AND \\k<t>\\.${NAME} = \\k<s>\\.${NAME})*)`;

const OWNERS = `(?<owners>(?:\\((?<owner>\\k<t>\\.${NAME}) = ${LITERAL} OR \\(\\k<owner> IS NULL AND )*)1 = 1(?:\\)\\))*`;
const OPEN = `(?: AND \\k<t>\\.(?<open>${NAME}) IS NULL)?`;
const MARKED = `\\k<s>\\.(?<mark>${NAME})(?: IN \\((?<marks>${LITERAL}(?:, ${LITERAL})*)\\))?`;

const NOT_NEWER = `(?: AND \\((?<time>\\k<t>\\.(?<timeName>${NAME})) IS NULL OR \\k<time> <= \\k<s>\\.\\k<timeName>\\))?`;

const ANY_PARTITION = / AND \((\S+) IS NULL OR \1 IS NOT NULL\)/;
const RANGE = new RegExp(` AND \\w+\\.\`(\\w+)\` BETWEEN (${LITERAL}) AND (${LITERAL})`);

const STATEMENTS = [
  [alter, `ALTER TABLE ${TARGET} ALTER COLUMN \`(?<column>\\w+)\` SET DATA TYPE FLOAT64`],
  [
    merge,
    `MERGE ${TARGET} AS (?<t>\\w+) USING ${SOURCE} AS (?<s>\\w+) ON ${KEYS} WHEN MATCHED${NOT_NEWER}` +
      ` THEN UPDATE SET (?<sets>.+) ` +
      'WHEN NOT MATCHED THEN INSERT \\((?<columns>.+)\\) VALUES \\((?<values>.+)\\)',
  ],
  [
    insert,
    `INSERT INTO ${TARGET} \\((?<columns>.+)\\) SELECT (?<values>.+) FROM ${SOURCE}` +
      `(?: AS (?<s>\\w+) WHERE ${MARKED} AND NOT EXISTS \\(SELECT 1 FROM \\k<target> AS (?<t>\\w+) WHERE ${OWNERS} AND ${KEYS}${OPEN}\\))?`,
  ],
  [increment, `UPDATE ${TARGET} SET (?<column>\\w+) = \\k<column> \\+ 1 WHERE TRUE`],
  [
    update,
    `UPDATE ${TARGET} AS (?<t>\\w+) SET (?<column>${NAME}) = (?:NULL|\\w+\\.(?<value>${NAME})) FROM ${SOURCE} AS (?<s>\\w+) ` +
      `WHERE ${OWNERS} AND ${KEYS}${OPEN}(?: AND ${MARKED})?${NOT_NEWER}`,
  ],
  [
    remove,
    `DELETE FROM ${TARGET} AS (?<t>\\w+) WHERE ${OWNERS}${OPEN}` +
      `(?: AND EXISTS \\(SELECT 1 FROM ${SOURCE} AS (?<s>\\w+) WHERE (?:${MARKED} AND )?${KEYS}${NOT_NEWER}\\))?`,
  ],
];

export function locationOfQuery(warehouse, project, configuration) {
  const name =
    /^(?:ALTER TABLE|MERGE|UPDATE) (`[^`]+`)/m.exec(configuration.query)?.[1] ??
    [...configuration.query.matchAll(TABLE_NAMES)][0]?.[2];
  const { projectId, datasetId } = name ? referenceOf(name, project, configuration) : {};
  return warehouse.datasets.get(`${projectId}:${datasetId}`)?.resource.location;
}

export function runQuery(warehouse, project, configuration) {
  const { query, useLegacySql = true } = configuration;
  if (useLegacySql) throw invalidQuery('Legacy SQL is the default, and this server has none.');
  const tableNamed = (name) => {
    warehouse.require('bigquery.tables.getData', `Table ${name}`);
    return warehouse.table(referenceOf(name, project, configuration));
  };
  if (/^\s*SELECT\b/i.test(query)) {
    let metPolicy = false;
    const result = runSelect(query, (name) => {
      checkPartitionFilter(tableNamed(name).resource, query);
      metPolicy ||= tableNamed(name).rowAccessPolicies?.length > 0;
      return tableNamed(name);
    });
    return { ...result, metPolicy };
  }

  // New rows are kept aside until every statement has passed.
  const drafts = new Map();
  const script = /^BEGIN TRANSACTION;\s*(.+);\s*COMMIT TRANSACTION;?$/s.exec(query)?.[1].split(';\n') ?? [query];
  for (const statement of script) {
    const [run, parts] = parse(
      statement
        .replace(ANY_PARTITION, '')
        .replace(RANGE, '')
        .replace(/\s*\n\s*/g, ' ')
        .trim(),
    );
    const target = tableNamed(parts.target);
    if (run === alter) return alter(warehouse, target, parts);
    if (warehouse.rules.sandbox) {
      throw new Refusal(403, 'billingNotEnabled', 'DML queries are not allowed in the free tier.');
    }
    if (run !== insert || parts.keys) checkPartitionFilter(target.resource, statement);
    const source = parts.source && viewOf(tableNamed(parts.source));
    const view = viewOf(target, drafts.get(target)?.rows ?? warehouse.overlap?.rowsOf(target));
    const isInRange = rangeOf(statement);
    const rows = run({ ...view, rows: view.rows.filter(isInRange) }, source, parts);
    drafts.set(target, { rows: [...view.rows.filter((row) => !isInRange(row)), ...rows], added: source?.rows ?? [] });
  }
  const committed = warehouse.overlap?.commit(drafts) ?? drafts;
  for (const [table, { rows, added }] of committed) storeRows(warehouse.rules, table, rows, added);
}

/** A statement neither matches nor deletes the rows outside its range of partitions. */
function rangeOf(statement) {
  const [, column, ...bounds] = RANGE.exec(statement) ?? [];
  const timeOf = (value) => (value instanceof Date ? +value : Date.parse(`${value}Z`));
  const [first, last] = bounds.map((bound) => timeOf(textOf(bound)));
  return (row) => !column || (timeOf(row[column]) >= first && timeOf(row[column]) <= last);
}

function parse(statement) {
  for (const [run, grammar] of STATEMENTS) {
    const match = new RegExp(`^${grammar}$`).exec(statement);
    if (match) return [run, match.groups];
  }
  throw invalidQuery(`Syntax error: ${statement}`);
}

function referenceOf(name, project, { defaultDataset }) {
  const [tableId, datasetId = defaultDataset?.datasetId, projectId = project] = name
    .replaceAll('`', '')
    .split('.')
    .reverse();
  return { projectId, datasetId, tableId };
}

function viewOf({ resource, rows: stored }, rows = stored) {
  const { fields } = resource.schema;
  return { fields, rows: rows.map((row) => completeRow(fields, row)) };
}

function fieldsNamed(text, { fields }) {
  return [...text.matchAll(/`([^`]+)`/g)].map(([, name]) => {
    const field = findField(fields, name);
    if (!field) throw invalidQuery(`Unrecognized name: ${name}`);
    return field;
  });
}

/** A function that takes the columns `to` of the target from the columns `from` of a source row. */
function assignment(target, source, to, from) {
  const [written, read] = [fieldsNamed(to, target), fieldsNamed(from, source)];
  const shape = (field) => Object.entries(typesByPath([{ ...field, name: '' }]));
  if (!isDeepStrictEqual(written.map(shape), read.map(shape))) {
    throw invalidQuery('Value has a type which cannot be assigned');
  }
  return (row) => Object.fromEntries(written.map((field, index) => [field.name, row[read[index].name]]));
}

function keyReader(view, keys, side) {
  const fields = keys.split(' AND ').flatMap((equality) => fieldsNamed(equality.split(' = ')[side], view));
  if (fields.some(({ type, mode }) => type === 'JSON' || mode === 'REPEATED')) {
    throw invalidQuery('Equality is not defined');
  }
  const text = (value) => String(value instanceof Date ? +value : value);
  return (row) => JSON.stringify(fields.map(({ name }) => text(row[name])));
}

function alter(warehouse, table, { column }) {
  const { schema, streamingBuffer, clustering } = table.resource;
  const [field] = fieldsNamed(`\`${column}\``, schema);
  if (streamingBuffer) throw invalidQuery('Cannot alter a table that has rows in the streaming buffer');
  if (clustering?.fields.includes(field.name)) throw invalidQuery('Cannot change the type of a clustering column');
  if (field.mode === 'REPEATED') throw invalidQuery(`ARRAY<${field.type}> is not assignable to FLOAT64`);
  if (!['INTEGER', 'FLOAT'].includes(field.type)) throw invalidQuery(`${field.type} is not assignable to FLOAT64`);
  warehouse.update(table, {
    schema: { fields: schema.fields.map((one) => (one === field ? { ...one, type: 'FLOAT' } : one)) },
  });
  table.rows = table.rows.map((row) =>
    typeof row[field.name] === 'bigint' ? { ...row, [field.name]: Number(row[field.name]) } : row,
  );
}

function merge(target, source, { keys, sets, columns, values, timeName }) {
  const sides = (side) =>
    sets
      .split(', ')
      .map((set) => set.split(' = ')[side])
      .join();
  const update = assignment(target, source, sides(0), sides(1));
  const [targetKey, sourceKey] = [keyReader(target, keys, 0), keyReader(source, keys, 1)];
  const incoming = new Map(source.rows.map((row) => [sourceKey(row), row]));
  if (incoming.size < source.rows.length) {
    throw invalidQuery('MERGE must match at most one source row for each target row');
  }
  const known = new Set(target.rows.map(targetKey));
  const isNewer = newerIn(target, timeName, (row) => incoming.get(targetKey(row)));
  const rows = target.rows.map((row) =>
    incoming.has(targetKey(row)) && !isNewer(row) ? { ...row, ...update(incoming.get(targetKey(row))) } : row,
  );
  const fresh = source.rows.filter((row) => !known.has(sourceKey(row)));
  return insert({ ...target, rows }, { ...source, rows: fresh }, { columns, values });
}

function insert(target, source, parts) {
  const rows = parts.keys ? unmatched(target, source, parts) : source.rows;
  return target.rows.concat(rows.map(assignment(target, source, parts.columns, parts.values)));
}

function unmatched(target, source, parts) {
  const known = new Set(target.rows.filter(chosenIn(target, parts)).map(keyReader(target, parts.keys, 0)));
  const sourceKey = keyReader(source, parts.keys, 1);
  return marked(source, parts).filter((row) => !known.has(sourceKey(row)));
}

function increment(target, _source, { column }) {
  return target.rows.map((row) => ({ ...row, [column]: Number(row[column]) + 1 }));
}

/** The test of whether a target's row has a later time than the source's row for it. */
function newerIn(target, timeName, incomingFor) {
  const time = timeName && fieldsNamed(timeName, target)[0].name;
  return (row) => time && row[time] !== null && !(row[time] <= incomingFor(row)[time]);
}

function update(target, source, parts) {
  const { column, value, keys } = parts;
  const [{ name }] = fieldsNamed(column, target);
  const assigned = value ? assignment(target, source, column, value) : () => ({ [name]: null });
  const [targetKey, sourceKey] = [keyReader(target, keys, 0), keyReader(source, keys, 1)];
  const rows = marked(source, parts);
  const incoming = new Map(rows.map((row) => [sourceKey(row), row]));
  if (incoming.size < rows.length) throw invalidQuery('UPDATE must match at most one source row for each target row');
  const mayChange = chosenIn(target, parts);
  const isNewer = newerIn(target, parts.timeName, (row) => incoming.get(targetKey(row)));
  return target.rows.map((row) =>
    mayChange(row) && incoming.has(targetKey(row)) && !isNewer(row)
      ? { ...row, ...assigned(incoming.get(targetKey(row))) }
      : row,
  );
}

function remove(target, source, parts) {
  const mayGo = chosenIn(target, parts);
  if (!source) return target.rows.filter((row) => !mayGo(row));
  const targetKey = keyReader(target, parts.keys, 0);
  const sourceKey = keyReader(source, parts.keys, 1);
  const incoming = new Map(marked(source, parts).map((row) => [sourceKey(row), row]));
  const isNewer = newerIn(target, parts.timeName, (row) => incoming.get(targetKey(row)));
  return target.rows.filter((row) => !(mayGo(row) && incoming.has(targetKey(row)) && !isNewer(row)));
}

/** The test of a target's row for its owner, and for a column that must be null. */
function chosenIn(target, { owners, open = '' }) {
  const tests = [...owners.matchAll(new RegExp(`(${NAME}) = (${LITERAL})`, 'g'))].map(([, column, literal]) => ({
    name: fieldsNamed(column, target)[0].name,
    text: textOf(literal),
  }));
  const empty = fieldsNamed(open, target);
  return (row) => {
    const test = tests.find(({ name }) => row[name] !== null);
    return (!test || row[test.name] === test.text) && empty.every(({ name }) => row[name] === null);
  };
}

/** The source's rows whose mark is true, or one of the listed texts. */
function marked(source, { mark, marks }) {
  if (!mark) return source.rows;
  const [{ name }] = fieldsNamed(mark, source);
  const wanted = marks?.split(', ').map(textOf) ?? [true];
  return source.rows.filter((row) => wanted.includes(row[name]));
}
