import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';

const HEAD_BYTES = 1024;
const HTML_START =
  /^\s*(?:<(?:\?xml|!--)[^>]*>\s*)*<(?:!doctype html|html|head|body|meta|title|script|form|div|h1|p)[\s>]/i;

/** Goes by the content, as a saved file's type follows its name, which is that of the file that was expected. */
export async function isWebPage(path: string): Promise<boolean> {
  const head = await buffer(createReadStream(path, { end: HEAD_BYTES })).catch(() => '');
  return HTML_START.test(head.toString());
}
