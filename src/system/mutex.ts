/** A connection does one thing at a time, in the order asked. */
export interface Mutex {
  run<T>(work: () => Promise<T>): Promise<T>;
  /** Holds the connection from the first item until the last, or until the reader stops. */
  stream<T>(items: () => AsyncIterable<T>): AsyncIterable<T>;
  /** For its holder: what `waited` gives, or null as soon as another call is waiting for the connection. */
  unlessWanted<T>(waited: Promise<T>): Promise<T | null>;
}

export function createMutex(): Mutex {
  let last = Promise.resolve();
  let waiting = 0;
  let onWanted = () => {};
  async function wait(): Promise<() => void> {
    const before = last;
    let release!: () => void;
    last = new Promise((resolve) => (release = resolve));
    waiting++;
    onWanted();
    await before;
    waiting--;
    return release;
  }
  return {
    unlessWanted: (waited) =>
      new Promise((resolve, reject) => {
        waited.then(resolve, reject);
        onWanted = () => resolve(null);
        if (waiting > 0) onWanted();
      }),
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
