/** Faults waiting for their requests. */
export class Faults {
  #waiting = [];

  add(method, fault, { times = 1, skip = 0 } = {}) {
    this.#waiting.push({ method, fault, times, skip });
  }

  clear() {
    this.#waiting = [];
  }

  /** The fault, if any, that this request meets. */
  async take(call) {
    for (const waiting of this.#waiting) {
      if (![call.method, '*'].includes(waiting.method) || waiting.times <= 0 || waiting.skip-- > 0) continue;
      waiting.times--;
      return typeof waiting.fault === 'function' ? await waiting.fault(call) : waiting.fault;
    }
  }
}
