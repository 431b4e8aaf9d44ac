import { type Session, type Settings, UsageError } from 'crawlpipe';

const LOGIN_URL = 'https://urs.earthdata.nasa.gov';

/** An Earthdata account's token, or its user name and password. */
export class Earthdata {
  readonly #loginUrl: URL;
  readonly #token: string | undefined;
  readonly #basic: string | undefined;
  #session: Session | undefined;

  constructor(settings: Settings, loginUrl = LOGIN_URL) {
    const read = (name: string) => String(settings[name] ?? process.env[name] ?? '');
    const username = read('EARTHDATA_USERNAME').trim();
    const password = read('EARTHDATA_PASSWORD');
    this.#loginUrl = new URL(loginUrl);
    this.#token = read('EARTHDATA_TOKEN').trim() || undefined;
    this.#basic = username && password ? Buffer.from(`${username}:${password}`).toString('base64') : undefined;

    if (this.#token === undefined && this.#basic === undefined) {
      throw new UsageError(
        `Downloads need an Earthdata account, which is free at ${LOGIN_URL}. ` +
          'Set EARTHDATA_TOKEN, or EARTHDATA_USERNAME and EARTHDATA_PASSWORD, in the environment or in .env.',
      );
    }
  }

  /** The password goes to the login host alone, and the token to NASA's hosts among those that hold the files. */
  authorize(session: Session, files: readonly { url: string }[]): void {
    this.#session = session;
    if (this.#basic !== undefined) session.setHeader(this.#loginUrl.origin, 'authorization', `Basic ${this.#basic}`);
    if (this.#token === undefined) return;

    for (const origin of new Set(files.map(({ url }) => new URL(url).origin))) {
      if (this.#isTrusted(new URL(origin))) session.setHeader(origin, 'authorization', `Bearer ${this.#token}`);
    }
  }

  /** Earthdata locks an account after repeated wrong passwords, so a refused one is not sent again. */
  noteRefusalBy(url: string): void {
    const { origin } = this.#loginUrl;
    if (new URL(url).origin === origin) this.#session?.setHeader(origin, 'authorization', '');
  }

  #isTrusted({ protocol, hostname }: URL): boolean {
    if (protocol === 'https:' && hostname.endsWith('.nasa.gov')) return true;
    return protocol === this.#loginUrl.protocol && hostname === this.#loginUrl.hostname;
  }
}
