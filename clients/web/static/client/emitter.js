/** Events whose listeners get the value itself. It works alike in browsers and in Node.js. */
export class Emitter {
  #listeners = new Map();

  /** Returns a function that removes the listener. */
  on(type, listener) {
    const listeners = this.#listeners.get(type) ?? new Set();
    this.#listeners.set(type, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  emit(type, value) {
    for (const listener of [...(this.#listeners.get(type) ?? [])]) listener(value);
  }
}
