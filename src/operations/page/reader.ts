// Asks the target on the page's behalf, in a process that starts when the page is first opened and ends when it is idle.
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { faultOf } from "../../intake/fault.js";
import { startChild, type Child } from "../serve/child-process.js";
import type { Serving } from "../serve/service.js";
import { nothingKnown } from "./ask-target.js";
import type { PageWorker } from "./page-worker.js";
import { keepSoundSpecs } from "./sound-specs.js";
import type { PageConfiguration } from "./viewer.js";

const FRESH_MS = 5000;
/** A page waits this long for news from the target, and then goes by the last. */
const WAIT_MS = 20;
/** Or this long, where the last is known to be out of date. */
const LONG_WAIT_MS = 3000;
const GIVE_UP_MS = 30_000;
const IDLE_MS = 600_000;

export type Reader = ReturnType<typeof startReader>;

export function startReader(serving: Serving) {
  const withSoundSpecs = keepSoundSpecs(serving.current().specs);
  let child: Child<PageWorker> | undefined;
  let known = nothingKnown();
  /** The specs under which the target was last asked. Null once a repair has outdated its answer. */
  let askedUnder: PageConfiguration["specs"] | null = null;
  let answeredAt = 0;
  let asking: Promise<void> | null = null;
  let patience: Promise<unknown> | undefined;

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

  /** After any question that is under way, whose answer would otherwise overwrite this newer one. */
  function refresh(waitMs: number): void {
    const mine: Promise<void> = Promise.resolve(asking).then(async () => {
      known = await ask((calls) => calls.askTarget(serving.current())).catch((error) => ({
        ...known,
        faults: [faultOf(error)],
      }));
      answeredAt = Date.now();
      if (asking === mine) asking = null;
    });
    asking = mine;
    patience = Promise.race([mine, sleep(waitMs, 0, { ref: false })]);
  }

  return {
    async current(): Promise<PageConfiguration> {
      const { home, specs } = serving.current();
      if (!isDeepStrictEqual(specs, askedUnder)) refresh(LONG_WAIT_MS);
      else if (!asking && Date.now() > answeredAt + FRESH_MS) refresh(WAIT_MS);
      askedUnder = specs;
      await patience;
      return { home, target: known, ...withSoundSpecs(specs, known.lastSpecs) };
    },
    /** For when the target has been changed. */
    expire: () => void (askedUnder = null),
    history: (feed: string, key: string[]) => ask((calls) => calls.history(serving.current().home, feed, key)),
    stop,
  };
}
