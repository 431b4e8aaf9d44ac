/** Where a download goes instead of memory. Plain data, as it is stored with the request. */
export interface SaveOptions {
  /** The folder that the file cannot leave. */
  store: string;
  /** The file's path inside `store`. */
  name: string;
}
