/** How to render a request in the browser. Plain data, as it is stored with the request. */
export interface BrowserOptions {
  /** A CSS selector that must match before the callback runs. */
  waitFor?: string;
  /** Resource types or URL patterns that the page does not load. */
  block?: readonly string[];
  /** Scroll until the page stops growing, or this many times. */
  scroll?: boolean | number;
}
