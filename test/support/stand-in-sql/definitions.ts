import { splitTop } from './statement.ts';

const PARENTHESES = String.raw`\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)`;
const TYPE = /^(\S+) (\w+(?: ?\([^)]*\))?(?: WITH TIME ZONE)?)/i;

const CLAUSES = [
  [/^ NOT NULL/i, () => ({ required: true })],
  [/^ NULL/i, () => ({})],
  [/^ COLLATE (\w+)/i, (collation) => ({ collation })],
  [/^ PRIMARY KEY/i, () => ({ required: true, isUnique: true })],
  [/^ UNIQUE/i, () => ({ isUnique: true })],
  [/^ (?:IDENTITY(?:\(1, ?1\))?|GENERATED ALWAYS AS IDENTITY)/i, () => ({ required: true, isIdentity: true })],
  [new RegExp(`^ DEFAULT (${PARENTHESES}|\\S+)`, 'i'), (fallback) => ({ fallback })],
  [new RegExp(`^ CHECK (${PARENTHESES})`, 'i'), (check) => ({ check })],
];

export function readColumn(statement, definition, engine) {
  const [head, name, type] = TYPE.exec(definition) ?? [];
  if (!head) throw engine.error('syntax', definition);
  const column = { name: statement.name(name), type: engine.readType(type) };

  for (let rest = definition.slice(head.length); rest !== ''; ) {
    const [pattern, read] = CLAUSES.find(([candidate]) => candidate.test(rest)) ?? [];
    if (!pattern) throw engine.error('syntax', rest);
    Object.assign(column, read(pattern.exec(rest)[1]));
    rest = rest.replace(pattern, '');
  }

  const both = (part) => part && { source: statement.toSource(part), sqlite: statement.toSqlite(part) };
  return { ...column, fallback: both(column.fallback), check: both(column.check) };
}

/** What stands between the parentheses of CREATE TABLE. `keys` are the names in each unique key. */
export function readColumns(statement, definitions, engine) {
  const parts = splitTop(definitions);
  const primary = /^PRIMARY KEY \((.+)\)$/i.exec(parts.at(-1));
  const columns = parts.slice(0, primary ? -1 : undefined).map((part) => readColumn(statement, part, engine));
  const keys = columns.filter((column) => column.isUnique).map((column) => [column.name]);
  return { columns, keys: primary ? [...keys, statement.names(primary[1])] : keys };
}
