import JSON5 from 'json5';
import { messageOf, UsageError } from '../errors.ts';

const TRUE = /^(true|yes|on|1)$/i;
const FALSE = /^(false|no|off|0)$/i;
const NOTHING = /^(none|null|)$/i;
const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

interface Shape {
  readonly type?: string | readonly string[];
  readonly enum?: readonly unknown[];
  readonly items?: unknown;
}

/**
 * Reads text as the type that a setting has, since `-s` and the environment give nothing else. Text that does not fit
 * is returned as it is, for validation to name.
 */
export function coerceText(name: string, given: string, shape: Shape): unknown {
  const types = [shape.type].flat();
  const text = given.trim();
  const choice = shape.enum?.find((option) => String(option).toLowerCase() === text.toLowerCase());
  if (choice !== undefined) return choice;
  if (NOTHING.test(text)) return null;
  if (types.includes('boolean') && (TRUE.test(text) || FALSE.test(text))) return TRUE.test(text);
  if ((types.includes('number') || types.includes('integer')) && DECIMAL.test(text)) return Number(text);
  if (types.includes('string')) return given;
  if (/^[[{]/.test(text)) return parseJson(name, text);
  if (types.includes('array')) return text.split(',').map((part) => coerceText(name, part.trim(), shape.items ?? {}));
  return given;
}

function parseJson(name: string, text: string): unknown {
  try {
    return JSON5.parse(text);
  } catch (error) {
    throw new UsageError(`${name} is not valid JSON (${messageOf(error)}). In a shell, put it in single quotes.`);
  }
}
