import type { LogSettings } from './log.ts';
import type { Logger } from './logger.ts';

/** Node prints its own warnings and those of libraries as text, which would break a JSON log. Gives the function that undoes this. */
export function logNodeWarnings(logger: Logger, { LOG_FORMAT }: LogSettings): () => void {
  // There is none under --no-warnings.
  const print = process.listeners('warning').find(({ name }) => name === 'onWarning');
  if (print === undefined || LOG_FORMAT !== 'json') return () => {};
  const log = ({ name, message }: Error) => logger.warning(`${name}: ${message}`);
  process.off('warning', print).on('warning', log);
  return () => process.off('warning', log).on('warning', print);
}
