"""Scrapy's side of three cases, with logging and the console off.

Usage: python3 scrapy_jobs.py xpath|api|sitemap START_URL OUT.jsonl
"""
import sys

from scrapy import Spider
from scrapy.crawler import CrawlerProcess
from scrapy.spiders import SitemapSpider

job, url, output = sys.argv[1:]


class ShopByXPath(Spider):
    name = "xpath"
    start_urls = [url]

    def parse(self, response):
        yield from response.follow_all(xpath='//ol[@class="listing"]//h3/a', callback=self.product)
        yield from response.follow_all(xpath='//a[@class="next"] | //ul[@class="menu"]//a')

    def product(self, response):
        yield {
            "sku": response.xpath('//th[.="SKU"]/following-sibling::td/text()').get(),
            "name": response.xpath("//h1/text()").get(),
            "price": float(response.xpath('//p[@class="price"]/text()').get()[1:]),
            "stock": int(response.xpath('//td[contains(@class, "stock")]/text()').get()),
            "tags": response.xpath('//ul[@class="tags"]/li/text()').getall(),
            "description": response.xpath('//div[@id="description"]/p/text()').get(),
        }


class Api(Spider):
    name = "api"
    start_urls = [url]

    def parse(self, response):
        reply = response.json()
        for post in reply["results"]:
            yield {
                "id": post["id"],
                "title": post["title"],
                "author": post["author"]["name"],
                "score": post["score"],
                "tags": post["tags"],
            }
        if reply["page"] == 0:
            yield from response.follow_all(f"{page}.json" for page in range(1, reply["pages"]))


class Products(SitemapSpider):
    name = "sitemap"
    sitemap_urls = [url]

    def parse(self, response):
        def texts(selector):
            return response.css(f"{selector}::text").getall()

        yield {
            "sku": texts(".sku")[0],
            "name": texts("h1")[0],
            "price": float(texts(".price")[0][1:]),
            "stock": int(texts(".stock")[0]),
            "tags": texts(".tags li"),
            "description": texts("#description p")[0],
        }


settings = dict(
    CONCURRENT_REQUESTS=64,
    CONCURRENT_REQUESTS_PER_DOMAIN=64,
    FEEDS={output: {"format": "jsonlines"}},
    FEED_EXPORT_ENCODING="utf-8",
    LOG_LEVEL="ERROR",
    TELNETCONSOLE_ENABLED=False,
)
crawler = CrawlerProcess(settings)
crawler.crawl(next(spider for spider in (ShopByXPath, Api, Products) if spider.name == job))
crawler.start()
