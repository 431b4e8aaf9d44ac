// A stage that sends a request for each item.
export default class {
  constructor({ fetch }) {
    this.fetch = fetch;
  }

  processItem(item, spider) {
    return spider.addStock(item, this.fetch);
  }
}
