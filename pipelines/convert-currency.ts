import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Item, Spider, Stage } from 'crawlpipe';
import { readRates } from './currency/rates-file.ts';
import { roundAsNumpy } from './currency/round.ts';

const CURRENCIES = ['GBP', 'EUR', 'INR'];
const PROJECT_RATES = 'exchange_rate.csv';
const SHIPPED_RATES = fileURLToPath(new URL('../exchange_rate.csv', import.meta.url));

/** Adds `MC_<currency>_Billion` beside `MC_USD_Billion`, at the rates of `-a rates=` or of exchange_rate.csv. */
export default class ConvertCurrency implements Stage {
  #rates: ReadonlyMap<string, number> = new Map();

  openSpider(spider: Spider): void {
    const path = spider.args.rates ?? (existsSync(PROJECT_RATES) ? PROJECT_RATES : SHIPPED_RATES);
    this.#rates = readRates(path, CURRENCIES);
    const rates = [...this.#rates].map(([currency, rate]) => `${currency} ${rate}`);
    spider.logger.info(`Converting US dollars at the rates of ${path}: ${rates.join(', ')}.`);
  }

  processItem(item: Item): Item {
    const dollars = item.MC_USD_Billion;
    if (dollars !== null && typeof dollars !== 'number') {
      throw new TypeError(`MC_USD_Billion must be a number or null, got ${typeof dollars}.`);
    }
    for (const [currency, rate] of this.#rates) {
      item[`MC_${currency}_Billion`] = dollars === null ? null : roundAsNumpy(dollars * rate, 2);
    }
    return item;
  }
}
