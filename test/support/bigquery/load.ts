// Load jobs and copy jobs. Each happens whole or not at all.
import { isDeepStrictEqual } from 'node:util';
import { invalid, Refusal } from './refusals.ts';
import { checkedFields, checkLoadSchema } from './schema.ts';
import { readRow } from './values.ts';

export function runLoad(warehouse, load, data) {
  const { destinationTable, sourceFormat, schema, writeDisposition = 'WRITE_APPEND' } = load;
  if (sourceFormat !== 'NEWLINE_DELIMITED_JSON') throw invalid('This server loads only NEWLINE_DELIMITED_JSON.');
  const table = destinationOf(warehouse, load, { tableReference: destinationTable, schema });
  if (++table.loads > warehouse.rules.loadsPerDay) {
    throw new Refusal(
      403,
      'quotaExceeded',
      'Quota exceeded: Your table exceeded quota for imports or query appends per table.',
    );
  }
  const fields = schema ? checkedFields(schema.fields) : table.resource.schema.fields;
  const isTruncating = writeDisposition === 'WRITE_TRUNCATE';
  if (!isTruncating) checkLoadSchema(table.resource.schema.fields, fields);
  const rows = readLines(fields, data);
  warehouse.update(table, isTruncating ? { schema: { fields } } : {});
  table.rows = isTruncating ? rows : table.rows.concat(rows);
  return { statistics: { load: { outputRows: String(rows.length) } } };
}

export function runCopy(warehouse, copy) {
  const source = warehouse.table(copy.sourceTable ?? copy.sourceTables[0]);
  warehouse.require('bigquery.tables.getData', `Table ${source.resource.id}`);
  if (copy.writeDisposition !== 'WRITE_TRUNCATE') throw invalid('This server copies only with WRITE_TRUNCATE.');
  const { schema } = source.resource;
  const layout = layoutOf(source.resource);
  const table = destinationOf(warehouse, copy, { tableReference: copy.destinationTable, schema, ...layout });
  if (!isDeepStrictEqual(layout, layoutOf(table.resource))) {
    throw invalid('Incompatible table partitioning specification or clustering fields.');
  }
  if (source.resource.streamingBuffer) throw invalid('A copy leaves out the rows in the streaming buffer.');
  warehouse.update(table, { schema, streamingBuffer: undefined });
  table.rows = [...source.rows];
  return {};
}

function layoutOf({ timePartitioning, rangePartitioning, clustering }) {
  const byTime = timePartitioning && { type: timePartitioning.type, field: timePartitioning.field };
  return { timePartitioning: byTime, rangePartitioning, clustering };
}

function destinationOf(warehouse, { createDisposition }, resource) {
  const reference = resource.tableReference;
  warehouse.require('bigquery.tables.updateData', `Table ${reference.tableId}`);
  if (createDisposition === 'CREATE_NEVER' || warehouse.dataset(reference).tables.has(reference.tableId)) {
    return warehouse.table(reference);
  }
  if (!resource.schema) throw invalid('No schema specified on job or table.');
  warehouse.require('bigquery.tables.create', `Dataset ${reference.datasetId}`);
  return warehouse.createTable(resource);
}

/** Stops at the first bad row, and names it by its offset in bytes. */
function readLines(fields, data) {
  const rows = [];
  let position = 0;
  for (const line of data.split('\n')) {
    try {
      if (line) rows.push(readRow(fields, JSON.parse(line)));
    } catch (error) {
      const prefix = 'Error while reading data, error message: JSON';
      const detail = invalid(`${prefix} parsing error in row starting at position ${position}: ${error.message}`);
      throw invalid(`${prefix} table encountered too many errors, giving up. Rows: ${rows.length + 1}; errors: 1.`, [
        detail.proto,
      ]);
    }
    position += Buffer.byteLength(line) + 1;
  }
  return rows;
}
