// Asks the target on the page's behalf, in a process that starts when the page is first opened and ends when it is idle.
import { setTimeout as sleep } from "node:timers/promises";
import { faultOf } from "../../intake/fault.js";
import { startChild, type Child } from "../serve/child-process.js";
import type { Serving } from "../serve/service.js";
import type { PageWorker } from "./page-worker.js";
import type { FromTarget } from "./standing.js";

const FRESH_MS = 5000;
/** A page waits this long for news from the target, and then goes by the last. */
const WAIT_MS = 20;
const GIVE_UP_MS = 30_000;
const IDLE_MS = 600_000;

export type Reader = ReturnType<typeof startReader>;

export function startReader(serving: Serving) {
  let child: Child<PageWorker> | undefined;
  let known: FromTarget = { positions: new Map(), faults: [] };
  let askAt = 0;

  function stop(): void {
    void child?.stop();
    child = undefined;
  }
  const idle = setTimeout(stop, IDLE_MS).unref();

  async function ask<T>(call: (calls: Child<PageWorker>["calls"]) => Promise<T>): Promise<T> {
    if (!child || child.calls.$closed) child = startChild<PageWorker>("./page-worker.js", "asks the target");
    const { calls, stop } = child;
    idle.refresh();
    const timer = setTimeout(() => {
      calls.$close(new Error(`The target has not answered in ${GIVE_UP_MS / 1000} seconds.`));
      void stop();
    }, GIVE_UP_MS).unref();
    return call(calls).finally(() => clearTimeout(timer));
  }

  async function refresh(): Promise<void> {
    askAt = Infinity;
    known = await ask((calls) => calls.askTarget(serving.current())).catch((error) => ({
      ...known,
      faults: [faultOf(error)],
    }));
    askAt = Date.now() + FRESH_MS;
  }

  return {
    async target(): Promise<FromTarget> {
      if (Date.now() >= askAt) await Promise.race([refresh(), sleep(WAIT_MS)]);
      return known;
    },
    history: (feed: string, key: string[]) => ask((calls) => calls.history(serving.current().home, feed, key)),
    stop,
  };
}
