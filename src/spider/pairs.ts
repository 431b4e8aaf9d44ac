/** `Headers`, `URLSearchParams` and `Map` have no fields, and would count as empty. */
export function pairsOf<Value = unknown>(fields: object): [string, Value][] {
  if (typeof fields !== 'object') {
    throw new TypeError(`Form fields and headers are an object of names and values, got a ${typeof fields}.`);
  }
  return Symbol.iterator in fields ? [...(fields as Iterable<[string, Value]>)] : Object.entries(fields);
}

/** What is sent for a form field that was given one value, a list or null. */
export function formValuesOf(name: string, values: unknown): string[] {
  if (values === undefined) throw new TypeError(`The form field ${name} is undefined. To leave it out, give null.`);
  return [values ?? []].flat().map(String);
}
