// A stage that sends a request for each item, unless the `files` stage has downloaded the answer.
export default class {
  constructor({ fetch }) {
    this.fetch = fetch;
  }

  processItem(item, spider) {
    return spider.addStock(item, this.fetch);
  }
}
