import type { Home } from "../home/home.js";
import type { Target } from "../warehouse/target.js";
import { openHomeTarget } from "./home-target.js";

/** The connections of one pass, opened as they are needed. */
export interface TargetPool {
  /** After one failure to connect, it fails at once: a backlog must not wait for a time-out for each file. */
  use<T>(work: (target: Target) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

export function targetPool(home: Home): TargetPool {
  const idle: Target[] = [];
  const waiting: (() => void)[] = [];
  let busy = 0;
  let failure: unknown;

  async function take(): Promise<Target> {
    for (;;) {
      try {
        const target = idle.pop() ?? (failure ? undefined : await openHomeTarget(home));
        if (target) {
          busy++;
          return target;
        }
      } catch (error) {
        failure = error;
      }
      // A server that allows fewer connections than `parallel` asks for is slower, not down.
      if (busy > 0) await new Promise<void>((resolve) => waiting.push(resolve));
      else if (idle.length === 0) throw failure;
    }
  }

  // Closing a connection that is already lost may fail, and says nothing new.
  const drop = (target: Target) => target.close().catch(() => {});

  return {
    async use(work) {
      const target = await take();
      try {
        const result = await work(target);
        idle.push(target);
        return result;
      } catch (error) {
        await drop(target);
        throw error;
      } finally {
        busy--;
        for (const wake of waiting.splice(0)) wake();
      }
    },
    async close() {
      await Promise.all(idle.splice(0).map(drop));
    },
  };
}
