import { randomBytes } from 'node:crypto';

/**
 * A route for a file that honours `Range` and `If-Range`. A test may change its fields. Each number in `cuts` ends one
 * reply after that many bytes: by dropping the connection or, with `stalls`, by going silent.
 */
export function rangedFile(fields = {}) {
  const file = { content: randomBytes(300_000), headers: { etag: '"one"' }, cuts: [], stalls: false, ...fields };

  file.route = (request, response) => {
    const { content, headers } = file;
    const isSameVersion = file.ignoresIfRange || Object.values(headers).includes(request.headers['if-range']);
    const start = isSameVersion ? Number(request.headers.range?.match(/\d+/) ?? 0) : 0;
    if (start > 0 && start >= content.length) return 416;

    const range = start > 0 ? { 'content-range': `bytes ${start}-${content.length - 1}/${content.length}` } : {};
    response.writeHead(start > 0 ? 206 : 200, { ...headers, ...range, 'content-length': content.length - start });
    const cut = file.cuts.shift();
    if (cut === undefined) response.end(content.subarray(start));
    else response.write(content.subarray(start, start + cut), () => file.stalls || response.socket.end());
  };
  return file;
}
