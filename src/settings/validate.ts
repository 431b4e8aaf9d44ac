import { inspect } from 'node:util';
import type { Ajv, ErrorObject } from 'ajv';
import { UsageError } from '../errors.ts';
import { lazyLibrary } from '../lazy-library.ts';
import { createMask, maskData } from '../log/secrets.ts';
import { didYouMean } from '../suggest.ts';
import { SETTING_SCHEMAS, type SettingName } from './schema.ts';

const loadAjv = lazyLibrary<typeof import('ajv')>('ajv');

let ajv: Ajv | undefined;

export function validateSetting(name: SettingName, value: unknown, source: string): void {
  ajv ??= createAjv();
  const validate = ajv.compile(SETTING_SCHEMAS[name]);
  const [error] = validate(value) ? [] : (validate.errors ?? []);
  if (error !== undefined) {
    const path = error.instancePath.replaceAll('/', '.').replaceAll('~1', '/');
    throw new UsageError(`${name}${path} (from ${source}) ${explain(error, name)}`);
  }
}

function createAjv(): Ajv {
  const library = loadAjv();
  // The schemas are our own and a test checks them, so no run pays for compiling the meta-schema.
  return new library.Ajv({ meta: false, validateSchema: false, strict: false, strictNumbers: true, verbose: true });
}

function explain({ keyword, params, message, data, parentSchema }: ErrorObject, name: string): string {
  if (keyword === 'additionalProperties') {
    const known = Object.keys(parentSchema?.properties ?? {});
    const advice = didYouMean(params.additionalProperty, known) || ` It takes ${known.join(', ')}.`;
    return `has no option ${params.additionalProperty}.${advice}`;
  }
  const expected = keyword === 'enum' ? `must be one of ${params.allowedValues.join(', ')}` : message;
  return `${expected}, got ${inspect(maskData({ [name]: data }, createMask())[name])}.`;
}
