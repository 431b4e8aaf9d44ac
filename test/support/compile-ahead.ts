import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createJiti } from 'jiti';

const compiler = createJiti(import.meta.url);

/** Many projects have the same spider. */
const compiled = new Map();

function transform(options) {
  // Only `import.meta` puts the file's path into its code.
  const { source, filename, ts } = options;
  const key = JSON.stringify([source, ts, source.includes('import.meta') && filename]);
  const result = compiled.get(key) ?? compiler.options.transform(options);
  // An error names its file.
  if (!result.error) compiled.set(key, result);
  return result;
}

/**
 * Puts a project's files in jiti's cache, as an earlier run would have. Loading the compiler takes half of a short
 * command's time, and this way a test file pays for it once.
 */
export function compileAhead(projectDir, files) {
  const jiti = createJiti(join(projectDir, 'index.js'), { interopDefault: false, transform });
  for (const filename of [...files].filter(existsSync)) {
    jiti.transform({ filename, source: readFileSync(filename, 'utf8'), ts: filename.endsWith('.ts'), async: true });
  }
}
