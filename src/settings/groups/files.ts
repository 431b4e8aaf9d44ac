import type { SettingGroup } from '../group.ts';

export const FILE_SETTINGS = {
  FILES_STORE: { type: 'string', description: 'Folder of the `files` stage. Default: `<STORAGE_DIR>/files`.' },
} as const satisfies SettingGroup;
