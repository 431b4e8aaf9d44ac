import type { Item } from '../item/item.ts';
import type { Logger } from '../log/logger.ts';
import type { Settings } from '../settings/schema.ts';
import type { CrawlEvents } from '../spider/events.ts';
import type { Request } from '../spider/request.ts';
import type { Response } from '../spider/response.ts';
import type { Spider } from '../spider/spider.ts';

/** What a stage's or a middleware's constructor receives. */
export interface StageContext {
  /** Its entry in the settings, without `order`. */
  readonly options: Readonly<Record<string, unknown>>;
  readonly settings: Settings;
  readonly logger: Logger;
  readonly events: CrawlEvents;
  /** Fetches under the crawl's politeness, cookies and retries. It gives the response whatever its status. */
  fetch(request: Request | string): Promise<Response>;
}

/** A step of the item pipeline. It returns the item, or throws `DropItem`. Any other error rejects the item. */
export interface Stage {
  /** An error here stops the run before the first request. */
  openSpider?(spider: Spider): unknown;
  processItem(item: Item, spider: Spider): Item | Promise<Item>;
  closeSpider?(spider: Spider): unknown;
}
