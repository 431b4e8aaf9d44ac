/** By journal. It has to be one for the whole process, as the journals' locks are. */
const lastInLine = new Map<string, Promise<unknown>>();

/** Two calls for one job would meet at its journal's lock, so the later one waits for the earlier to end. */
export async function inTurn<Result>(
  journal: string,
  signal: AbortSignal,
  work: () => Promise<Result>,
): Promise<Result> {
  const earlier = lastInLine.get(journal);
  const result = (earlier === undefined ? Promise.resolve() : untilSettled(earlier, signal)).then(work);
  const turn = Promise.allSettled([earlier, result]).then(() => {
    if (lastInLine.get(journal) === turn) lastInLine.delete(journal);
  });
  lastInLine.set(journal, turn);
  return result;
}

function untilSettled(earlier: Promise<unknown>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener('abort', () => reject(signal.reason), { once: true });
    void earlier.then(() => resolve());
  });
}
