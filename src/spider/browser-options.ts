/** How to render a request in the browser. Plain data, as it is stored with the request. */
export interface BrowserOptions {
  /** A CSS selector that must match before the callback runs. Default: wait until the page has come to rest. */
  waitFor?: string;
  /**
   * What the page does not load, in place of `BROWSER_BLOCK`: `image`, `media`, `font`, `stylesheet`, `script`, `xhr`,
   * or a part of a URL, in which `*` stands for any text.
   */
  block?: readonly string[];
  /** Scroll until the page stops growing, or until it has grown this many times. */
  scroll?: boolean | number;
}
