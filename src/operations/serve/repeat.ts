export interface Repeating {
  /** Has the work done now or, if it is being done, once more straight afterwards. */
  wake(): void;
  /** Waits for the work in hand. */
  stop(): Promise<void>;
}

/** Does `work` now, and again after the milliseconds that it returns. It never runs twice at once, and must not throw. */
export function repeat(work: () => Promise<number>): Repeating {
  let isStopped = false;
  let isWanted = false;
  let endPause = () => {};

  const loop = (async () => {
    while (!isStopped) {
      isWanted = false;
      const pause = await work();
      if (isWanted) continue;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, pause);
        endPause = () => resolve(clearTimeout(timer));
      });
    }
  })();

  function wake(): void {
    isWanted = true;
    endPause();
  }

  return {
    wake,
    stop() {
      isStopped = true;
      wake();
      return loop;
    },
  };
}
