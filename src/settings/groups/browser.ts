import type { SettingGroup } from '../group.ts';

export const BROWSER_SETTINGS = {
  BROWSER_EXECUTABLE: { type: 'string', description: "Path of Chromium. Default: Playwright's own, then PATH." },
} as const satisfies SettingGroup;
