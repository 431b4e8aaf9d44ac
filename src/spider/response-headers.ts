/** Names are lower case. A header that came several times is a list. */
export type RawHeaders = Readonly<Record<string, string | string[] | undefined>>;

/** Headers by lower-case name. One that came several times is joined with commas. */
export type ResponseHeaders = Readonly<Record<string, string | undefined>> & {
  /** The value, whatever the letter case of `name`. */
  get(name: string): string | null;
  /** Each value of a header that may come several times, such as Set-Cookie. */
  getAll(name: string): string[];
};

/** These describe the body, so they change only when it does. */
const BODY_HEADER = /^(?:content-.+|etag|last-modified)$/i;

const consulted = new WeakSet<RawHeaders>();

/** Whether any other header has been asked for since the last call, even one that the response lacks. */
export function takeConsulted(raw: RawHeaders): boolean {
  return consulted.delete(raw);
}

export function responseHeaders(raw: RawHeaders): ResponseHeaders {
  const lists = new Map<string, string[]>();
  for (const [name, value] of Object.entries(raw)) {
    if (value !== undefined) lists.set(name.toLowerCase(), [value].flat());
  }
  const listOf = (name: string) => {
    if (!BODY_HEADER.test(name)) consulted.add(raw);
    return lists.get(name.toLowerCase());
  };
  const record = Object.fromEntries([...lists].map(([name, values]) => [name, values.join(', ')]));
  Object.defineProperties(record, {
    get: { enumerable: false, value: (name: string) => listOf(name)?.join(', ') ?? null },
    getAll: { enumerable: false, value: (name: string) => [...(listOf(name) ?? [])] },
  });
  // As in Scrapy, headers['Content-Type'] finds it too.
  const get = (target: object, name: string | symbol) => {
    const own = Reflect.get(target, name);
    return typeof name === 'string' && typeof own !== 'function' ? (listOf(name)?.join(', ') ?? own) : own;
  };
  const has = (target: object, name: string | symbol) => get(target, name) !== undefined;
  return new Proxy(record, { get, has }) as ResponseHeaders;
}
