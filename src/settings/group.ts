import type { JSONSchema } from 'json-schema-to-ts';

/** Settings by name. Each is a JSON Schema with a description, and with a default unless it may be unset. */
export type SettingGroup = Record<string, Exclude<JSONSchema, boolean> & { description: string }>;

/** An ordered chain by key: a number, `null` to remove the entry, or an object with `order` and options. */
export const CHAIN = {
  type: 'object',
  additionalProperties: {
    type: ['number', 'null', 'object'],
    properties: { order: { type: 'number' } },
    required: ['order'],
  },
  default: {},
} as const;

/** A list of names, which `-s` and the environment may give with commas. */
export const NAMES = { type: 'array', items: { type: 'string' } } as const;
