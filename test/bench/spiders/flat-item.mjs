/** peers/pandas_items.py makes the same. */
export function flatItem(id, seed) {
  return {
    id,
    name: `Product ${seed}-${id}`,
    price: ((id * 7919 + seed) % 100_000) / 100,
    in_stock: id % 3 > 0,
    url: `https://shop.example/product/${id}`,
  };
}
