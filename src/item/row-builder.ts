import type { Row } from './item.ts';

/**
 * Compiles an object literal, which is several times faster than setting each field by its name. `cell` gives the
 * code for a field's value, in terms of `columns` and `row`. Names go in as JSON text, so they cannot be code.
 */
export function rowBuilder<Cells>(
  names: readonly string[],
  cell: (position: number) => string,
): (columns: readonly Cells[], row: number) => Row {
  // In a literal, only the computed form of __proto__ makes a field.
  const keyOf = (name: string) => (name === '__proto__' ? '["__proto__"]' : JSON.stringify(name));
  const fields = names.map((name, position) => `${keyOf(name)}: ${cell(position)}`);
  return new Function('columns', 'row', `return { ${fields.join(', ')} };`) as ReturnType<typeof rowBuilder<Cells>>;
}
