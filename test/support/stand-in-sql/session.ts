const TURN = Symbol('the turn to use the tables');

/**
 * One client's transaction. Others wait from its first change until its end, but not before that: two writers that
 * look at a table without a lock of their own still collide, as they would on a real server.
 */
export class Session {
  #database;
  #undoAll;
  #savepoints = new Map();

  constructor(database) {
    this.#database = database;
  }

  lock(name) {
    return this.#database.locks.take(name, this);
  }

  async read(work) {
    const giveBack = await this.lock(TURN);
    try {
      return work();
    } finally {
      giveBack();
    }
  }

  /** A statement that fails leaves no trace. */
  async write(work) {
    await this.#begin();
    const undo = this.#database.savepoint();
    try {
      return work();
    } catch (error) {
      undo();
      throw error;
    }
  }

  async save(name) {
    await this.#begin();
    this.#savepoints.set(name, this.#database.savepoint());
  }

  /** Whether there was such a savepoint. */
  rollbackTo(name) {
    this.#savepoints.get(name)?.();
    return this.#savepoints.has(name);
  }

  commit() {
    if (this.#undoAll) this.#database.sqlite.exec('COMMIT');
    this.#undoAll = undefined;
    this.#savepoints.clear();
    this.#database.locks.releaseAll(this);
  }

  rollback() {
    this.#undoAll?.();
    this.commit();
  }

  async #begin() {
    await this.lock(TURN);
    this.#undoAll ??= this.#database.savepoint();
  }
}
