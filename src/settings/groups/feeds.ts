import type { SettingGroup } from '../group.ts';

export const FEED_SETTINGS = {
  FEEDS: {
    type: 'object',
    additionalProperties: {
      type: 'object',
      properties: { format: { type: 'string' }, overwrite: { type: 'boolean' } },
    },
    default: {},
    description: 'Files to write, by path. `-o` and `-O` add one.',
  },
} as const satisfies SettingGroup;
