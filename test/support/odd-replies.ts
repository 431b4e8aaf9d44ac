import { CLOSED_REPLIES, ODD_REPLIES, SOUND_REPLIES } from './raw-sites.ts';

export const REPLIES = { ...SOUND_REPLIES, ...ODD_REPLIES, ...CLOSED_REPLIES };
export const pathFor = (name) => `/${encodeURIComponent(name)}`;
export const nameIn = (path) => decodeURIComponent(path.slice(1));
