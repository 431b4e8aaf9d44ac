import { refuseUnknownOptions } from '../select/known-options.ts';
import { type Link, LinkExtractor } from './link-extractor.ts';
import type { Kwargs, NeededKwargs, Request, RequestOptions } from './request.ts';
import type { Response } from './response.ts';

/** Each function may also be given as the name of a method of the spider. */
export interface RuleOptions<Arguments extends object = Kwargs>
  extends Pick<RequestOptions<Arguments>, 'callback' | 'errback' | 'cbKwargs'> {
  /** Whether the rules apply to the pages that this one leads to. Default: only if there is no callback. */
  follow?: boolean;
  processLinks?: ((links: Link[]) => Iterable<Link>) | string;
  /** Changes a request, or drops it by returning null. */
  processRequest?: ((request: Request, response: Response) => Request | null | undefined) | string;
}

const OPTIONS = ['callback', 'errback', 'cbKwargs', 'follow', 'processLinks', 'processRequest'];

/** Which links a `CrawlSpider` follows, and what it does with their pages. */
export class Rule<Arguments extends object = Kwargs> {
  readonly linkExtractor: Pick<LinkExtractor, 'extractLinks'>;
  readonly options: RuleOptions;
  readonly follow: boolean;

  constructor(linkExtractor?: Rule['linkExtractor'], options?: RuleOptions<Arguments> & NeededKwargs<Arguments>);
  constructor(linkExtractor: Rule['linkExtractor'] = new LinkExtractor(), options: RuleOptions<Arguments> = {}) {
    if (typeof linkExtractor.extractLinks !== 'function') {
      throw new TypeError('A Rule starts with a LinkExtractor: new Rule(new LinkExtractor({ allow }), { callback }).');
    }
    refuseUnknownOptions('Rule', options, OPTIONS);
    if ('callback' in options && options.callback === undefined) {
      throw new TypeError("A Rule's callback is undefined. Check the method's name, or leave the option out.");
    }
    this.linkExtractor = linkExtractor;
    this.options = options as RuleOptions;
    this.follow = options.follow ?? options.callback === undefined;
  }
}
