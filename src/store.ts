/** Small plain data under text keys. The journal provides durable ones; a `Map` is one that lasts for a process. */
export interface Store<Stored = unknown> {
  get(key: string): Stored | undefined;
  set(key: string, value: Stored): unknown;
  delete(key: string): unknown;
  entries(): Iterable<[string, Stored]>;
}
