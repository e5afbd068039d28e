/** Runs work one at a time for each key. */
export class Queues<Key> {
  private readonly last = new Map<Key, Promise<unknown>>();

  run<T>(key: Key, work: () => Promise<T>): Promise<T> {
    const result = (this.last.get(key) ?? Promise.resolve()).then(work, work);
    this.last.set(key, result);
    return result.finally(() => this.last.get(key) === result && this.last.delete(key));
  }
}
