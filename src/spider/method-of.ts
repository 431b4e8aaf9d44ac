import { UsageError } from '../errors.ts';
import type { Spider } from './spider.ts';

/** A function that a rule gives as itself or by name, bound to the spider. */
export function methodOf<Parameters extends unknown[], Result>(
  spider: Spider,
  given: ((...parameters: Parameters) => Result) | string,
): (...parameters: Parameters) => Result {
  const method: unknown = typeof given === 'string' ? Reflect.get(spider, given) : given;
  if (typeof method !== 'function') {
    throw new UsageError(`A rule of the spider ${spider.name} names ${given}, which is not one of its methods.`);
  }
  return method.bind(spider);
}
