/** Exclusive locks by name. An owner holds its locks until it releases them all. */
export class Locks {
  #held = new Map();

  /** Resolves to a function that gives the lock back, or that does nothing if the owner held it already. */
  async take(name, owner) {
    while (this.#held.has(name)) {
      if (this.#held.get(name).owner === owner) return () => {};
      await this.#held.get(name).freed;
    }
    const lock = { owner };
    lock.freed = new Promise((resolve) => {
      lock.free = () => {
        if (this.#held.get(name) === lock) this.#held.delete(name);
        resolve();
      };
    });
    this.#held.set(name, lock);
    return lock.free;
  }

  releaseAll(owner) {
    for (const lock of [...this.#held.values()]) {
      if (lock.owner === owner) lock.free();
    }
  }
}
