export function productOf(response) {
  return {
    sku: response.css('.sku::text').get(),
    name: response.css('h1::text').get(),
    price: Number(response.css('.price::text').get().slice(1)),
    stock: Number(response.css('.stock::text').get()),
    tags: response.css('.tags li::text').getall(),
    description: response.css('#description p::text').get(),
  };
}
