export const START_RENDERED =
  '*start() { for (const url of this.startUrls) yield new Request(url, { browser: true }); }';

export const LOGIN_FORM = `<form method="post"><input type="hidden" name="token" value="t1">
  <input name="username"><input name="password" type="password"><button>Log in</button></form>`;
