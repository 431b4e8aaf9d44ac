/** Wrong usage, settings or spider file. The command prints the message and exits with 2. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** Thrown by a stage to leave an item out on purpose. The item counts as dropped. */
export class DropItem extends Error {
  override readonly name = 'DropItem';
}

/** Thrown by a downloader middleware to leave a request out on purpose. The request counts as skipped. */
export class IgnoreRequest extends Error {
  override readonly name = 'IgnoreRequest';
}

/** Thrown by a callback to end the run early. What the callback had yielded is kept. */
export class CloseSpider extends Error {
  override readonly name = 'CloseSpider';

  constructor(reason = 'cancelled') {
    super(reason);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
