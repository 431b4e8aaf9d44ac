import { invalid, notFound, Refusal } from './refusals.ts';
import { readRow } from './values.ts';

/** Streaming. A bad row is reported with HTTP 200, and stops the others unless `skipInvalidRows` is set. */
export function insertAll(warehouse, reference, { rows, skipInvalidRows }, sizeBytes) {
  if (warehouse.rules.sandbox) {
    throw new Refusal(403, 'accessDenied', 'Access Denied: BigQuery: Streaming insert is not allowed in the free tier');
  }
  if (sizeBytes > 10_000_000) throw new Refusal(413, 'badRequest', 'Request payload size exceeds the limit.');
  if (!rows?.length) throw invalid('No rows present in the request.');
  if (rows.length > 50_000) throw invalid('too many rows present in the request, limit: 50000');
  if (rows.some(({ insertId }) => insertId?.length > 128)) throw invalid('Value for row insert id is too long.');

  const table = warehouse.table(reference);
  const fields = table.lag.requests-- > 0 ? table.lag.fields : table.resource.schema.fields;
  if (!fields) throw notFound(`Table ${table.resource.id}`);

  const outcomes = rows.map(({ insertId, json }, index) => {
    try {
      return { index, insertId, row: readRow(fields, json, true) };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { index, errors: [{ ...error.proto, location: '' }] };
    }
  });
  if (!skipInvalidRows && outcomes.some(({ errors }) => errors)) {
    const stopped = [{ reason: 'stopped', location: '', message: '' }];
    return { insertErrors: outcomes.map(({ index, errors }) => ({ index, errors: errors ?? stopped })) };
  }

  for (const { insertId, row } of outcomes) {
    if (!row || table.insertIds.has(insertId)) continue;
    if (insertId) table.insertIds.add(insertId);
    table.rows.push(row);
    table.resource.streamingBuffer = { estimatedRows: String(table.rows.length) };
  }
  const insertErrors = outcomes.filter(({ errors }) => errors);
  return insertErrors.length > 0 ? { insertErrors } : {};
}
