import { FormRequest, Request, type Response, type Session, Spider, UsageError } from 'crawlpipe';

/**
 * A pattern for a members' area: log in through a form, scroll a list that scripts draw, and fetch the detail pages
 * over HTTP, which is far cheaper than rendering them. Change the selectors to fit your site.
 *
 * @example CRAWL_MEMBERS_USER=ann CRAWL_MEMBERS_PASSWORD=... crawl members -a url=https://shop.example/catalog
 */
export default class Members extends Spider {
  name = 'members';

  async login(session: Session) {
    const { MEMBERS_USER, MEMBERS_PASSWORD } = this.settings;
    if (!MEMBERS_USER || !MEMBERS_PASSWORD) {
      throw new UsageError('Set CRAWL_MEMBERS_USER and CRAWL_MEMBERS_PASSWORD in the environment or in .env.');
    }
    const loginPage = await session.fetch(new URL('/login', this.#listUrl).href);
    const form = { username: String(MEMBERS_USER), password: String(MEMBERS_PASSWORD) };
    const answer = await session.fetch(FormRequest.fromResponse(loginPage, { form }));
    if (this.isLoggedOut(answer)) throw new Error('The site refused the user name or the password.');
  }

  isLoggedOut(response: Response) {
    return response.css('input[type=password]').get() !== null;
  }

  *start() {
    yield new Request(this.#listUrl, { browser: { scroll: true } });
  }

  *parse(response: Response) {
    yield* response.followAll({ css: '#list a', callback: this.product });
  }

  *product(response: Response) {
    yield { url: response.url, name: response.css('h1::text').get(), price: response.css('.price::text').get() };
  }

  get #listUrl() {
    if (!this.args.url) throw new UsageError('Give the address of the list: -a url=https://shop.example/catalog');
    return this.args.url;
  }
}
