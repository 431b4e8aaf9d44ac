// The spider of the model test. Its terms come through the environment, which worker threads inherit.
import { Request, Spider } from 'crawlpipe';

/** The test reads the tables before a new run gives its first request, and may stop a `start()` after its items. */
export const gate = { opened: undefined, onStartItems: undefined };

export default class extends Spider {
  handleHttpStatusList = [501, 502];

  constructor(args) {
    super(args);
    const { name, url, tables } = JSON.parse(process.env.MODEL_SPIDER ?? '{}');
    Object.assign(this, { name, table: 'products', startUrls: [url] }, tables && { tables });
  }

  async *start() {
    await gate.opened;
    this.rate = JSON.parse(process.env.MODEL_SPIDER).rate;
    for (const item of JSON.parse(process.env.MODEL_SPIDER).startItems) yield routed(this, item);
    yield new Request(this.startUrls[0]);
  }

  *parse(response) {
    const { items = [], products = [], next } = dataOf(response);
    for (const item of items) yield routed(this, item);
    for (const path of products) yield response.follow(path, { callback: this.product });
    if (next) yield response.follow(next);
  }

  *product(response) {
    if (response.status === 501 && refusesKeyless(this))
      yield routed(this, { kind: 'products', id: '', batch: '', price: 1 });
    for (const item of dataOf(response).items ?? []) yield routed(this, item);
  }
}

/** A captcha gives nothing, as it would to a spider's selectors. */
function dataOf(response) {
  return response.text.startsWith('{') ? response.json() : {};
}

/** Any other destination would take such a row, and a limit would count it. */
function refusesKeyless({ settings, tables }) {
  const { writeMode = settings.WRITE_MODE, onRemoved = settings.ON_REMOVED } = tables?.products ?? {};
  const takesRemovals = writeMode === 'history' || onRemoved !== 'keep';
  return takesRemovals && Object.keys(settings.FEEDS).length === 0 && !settings.CLOSESPIDER_ITEMCOUNT;
}

function routed(spider, item) {
  if (Object.keys(spider.tables ?? {}).length > 0) return spider.item(item.kind, item);
  return item.kind === 'products' ? item : { ...item, SQL_TABLE: item.kind };
}
