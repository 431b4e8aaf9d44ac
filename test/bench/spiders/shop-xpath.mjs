import { Spider } from 'crawlpipe';

export default class ShopByXPath extends Spider {
  name = 'shop-xpath';
  startUrls = [this.args.url];

  *parse(response) {
    yield* response.followAll({ xpath: '//ol[@class="listing"]//h3/a', callback: this.product });
    yield* response.followAll({ xpath: '//a[@class="next"] | //ul[@class="menu"]//a' });
  }

  *product(response) {
    yield {
      sku: response.xpath('//th[.="SKU"]/following-sibling::td/text()').get(),
      name: response.xpath('//h1/text()').get(),
      price: Number(response.xpath('//p[@class="price"]/text()').get().slice(1)),
      stock: Number(response.xpath('//td[contains(@class, "stock")]/text()').get()),
      tags: response.xpath('//ul[@class="tags"]/li/text()').getall(),
      description: response.xpath('//div[@id="description"]/p/text()').get(),
    };
  }
}
