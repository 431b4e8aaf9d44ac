/** How long a healthy browser may take over housekeeping, such as closing a page. */
const GRACE_MS = 5000;

/** The result of `work`, or undefined once the time is up. A hung browser answers nothing, not even with an error. */
export async function within<Result>(ms: number, work: Promise<Result>): Promise<Result | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ms);
  });
  try {
    return await Promise.race([work, expiry]);
  } finally {
    clearTimeout(timer);
  }
}

/** For housekeeping that may fail or hang because the page or the browser is gone. */
export function bestEffort<Result>(work: Promise<Result>): Promise<Result | undefined> {
  return within(GRACE_MS, work).catch(() => undefined);
}
