/** A connection does one thing at a time, in the order asked. */
export interface Turns {
  run<T>(work: () => Promise<T>): Promise<T>;
  /** Holds the connection from the first item until the last, or until the reader stops. */
  stream<T>(items: () => AsyncIterable<T>): AsyncIterable<T>;
}

export function takeTurns(): Turns {
  let last = Promise.resolve();
  async function wait(): Promise<() => void> {
    const before = last;
    let release!: () => void;
    last = new Promise((resolve) => (release = resolve));
    await before;
    return release;
  }
  return {
    async run(work) {
      const release = await wait();
      try {
        return await work();
      } finally {
        release();
      }
    },
    async *stream(items) {
      const release = await wait();
      try {
        yield* items();
      } finally {
        release();
      }
    },
  };
}
