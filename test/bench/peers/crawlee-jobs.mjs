// Crawlee's side of two cases. Usage: node crawlee-jobs.mjs api|sitemap START_URL OUT.jsonl
import { runCrawlee } from './run-crawlee.mjs';

const [job, url] = process.argv.slice(2);

async function postsOf({ json, addRequests }) {
  if (json.page === 0) {
    const others = Array.from({ length: json.pages - 1 }, (_, index) => new URL(`${index + 1}.json`, url).href);
    await addRequests(others);
  }
  return json.results.map(({ id, title, author, score, tags }) => ({ id, title, author: author.name, score, tags }));
}

function productsOf({ $ }) {
  const text = (selector) => $(selector).text();
  const product = {
    sku: text('.sku'),
    name: text('h1'),
    price: Number(text('.price').slice(1)),
    stock: Number(text('.stock')),
    tags: $('.tags li').toArray().map(text),
    description: text('#description p'),
  };
  return [product];
}

if (job === 'api') {
  const { HttpCrawler } = await import('@crawlee/http');
  await runCrawlee(HttpCrawler, { urls: [url], concurrency: 64, itemsOf: postsOf });
} else {
  const { CheerioCrawler } = await import('@crawlee/cheerio');
  const { Sitemap } = await import('@crawlee/utils');
  const { urls } = await Sitemap.load(url);
  await runCrawlee(CheerioCrawler, { urls, concurrency: 64, itemsOf: productsOf });
}
