export type { FollowAllOptions } from '../spider/response.ts';
export { Selection } from './selection.ts';
