/** Names are lower case. A header that came several times is a list. */
export type RawHeaders = Readonly<Record<string, string | string[] | undefined>>;

/** Headers by lower-case name. One that came several times is joined with commas. */
export type ResponseHeaders = Readonly<Record<string, string | undefined>> & {
  /** The value, whatever the letter case of `name`. */
  get(name: string): string | null;
  /** Each value of a header that may come several times, such as Set-Cookie. */
  getAll(name: string): string[];
};

export function responseHeaders(raw: RawHeaders): ResponseHeaders {
  const lists = new Map<string, string[]>();
  for (const [name, value] of Object.entries(raw)) {
    if (value !== undefined) lists.set(name.toLowerCase(), [value].flat());
  }
  const record = Object.fromEntries([...lists].map(([name, values]) => [name, values.join(', ')]));
  Object.defineProperties(record, {
    get: { enumerable: false, value: (name: string) => lists.get(name.toLowerCase())?.join(', ') ?? null },
    getAll: { enumerable: false, value: (name: string) => [...(lists.get(name.toLowerCase()) ?? [])] },
  });
  // As in Scrapy, headers['Content-Type'] finds it too.
  const get = (target: object, name: string | symbol) =>
    Reflect.get(target, name) ?? (typeof name === 'string' ? lists.get(name.toLowerCase())?.join(', ') : undefined);
  return new Proxy(record, { get }) as ResponseHeaders;
}
