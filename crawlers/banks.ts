import { parseNumber, type Response, Spider } from 'crawlpipe';

const PAGE = 'https://web.archive.org/web/20230908091635/https://en.wikipedia.org/wiki/List_of_largest_banks';

export default class Banks extends Spider {
  name = 'banks';
  startUrls = [this.args.url ?? PAGE];
  table = 'Largest_banks';
  customSettings = { ITEM_PIPELINES: { 'convert-currency': 200 } };
  closingQueries = [
    'SELECT * FROM {table}',
    'SELECT AVG({MC_GBP_Billion}) FROM {table}',
    'SELECT {Name} FROM {table} {limit 5}',
  ];

  *parse(response: Response) {
    for (const row of response.table({ after: '#By_market_capitalization' })) {
      const { 'Bank name': name, 'Market cap (US$ billion)': marketCap } = row;
      if (name === undefined || marketCap === undefined) {
        throw new Error(`Expected "Bank name" and "Market cap (US$ billion)", got: ${Object.keys(row).join(', ')}.`);
      }
      yield { Name: name, MC_USD_Billion: parseNumber(marketCap) };
    }
  }
}
