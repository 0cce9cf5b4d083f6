// The library can wait for ever on a message whose packets are garbled. This tells that from a slow disk.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const LOOK_EVERY_MS = 300;
/** Looks are counted, and not time, so that a machine that was suspended or is overloaded blames no file. */
const MOST_IDLE_LOOKS = 10;

export interface StallWatch {
  /** Nothing is called stalled while this is under way, or soon after. */
  during<T>(work: Promise<T>): Promise<T>;
  stop(): void;
}

export function watchForStall(onStall: () => void): StallWatch {
  const stopping = new AbortController();
  let [underWay, idleLooks] = [0, 0];

  async function watch(): Promise<void> {
    while (idleLooks < MOST_IDLE_LOOKS) {
      await sleep(LOOK_EVERY_MS, null, { signal: stopping.signal });
      // This queues behind any unpacking or cryptography that waits for one of Node's threads.
      await promisify(randomBytes)(1);
      idleLooks = underWay > 0 ? 0 : idleLooks + 1;
    }
  }
  watch().then(onStall, () => {});

  return {
    during(work) {
      underWay++;
      return work.finally(() => ([underWay, idleLooks] = [underWay - 1, 0]));
    },
    stop: () => stopping.abort(),
  };
}
