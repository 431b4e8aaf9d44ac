import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Response } from '../../src/spider/response.ts';
import { scratchFolder } from './project.ts';

export const LARGE = 9 * 2 ** 20;
export const url = 'https://shop.example/feed';

export function onDisk(t, content, contentType) {
  const path = join(scratchFolder(t), 'feed');
  writeFileSync(path, content);
  return () => new Response({ url, path, headers: { 'content-type': contentType } });
}
