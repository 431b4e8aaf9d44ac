// Lists of rows, compared as multisets of their values.

export function textOf({ id, batch, price, note, endedAt }) {
  return `${id}/${batch}=${price}${note ? `(${note})` : ''}${endedAt ? ' (ended)' : ''}`;
}

export const show = (rows) => `[${rows.map(textOf).sort().join(' ')}]`;

export const areSame = (first, second) => show(first) === show(second);

export const has = (rows, row) => rows.some((other) => textOf(other) === textOf(row));

export const where = (rows, field, value) => rows.filter((row) => row[field] === value);

export const valuesOf = (field, ...lists) => new Set(lists.flat().map((row) => row[field]));

/** `rows` less one for each of `others`. */
export function minus(rows, others) {
  const left = [...rows];
  for (const other of others) {
    const index = left.findIndex((row) => textOf(row) === textOf(other));
    if (index >= 0) left.splice(index, 1);
  }
  return left;
}

export const isWithin = (rows, others) => minus(rows, others).length === 0;
