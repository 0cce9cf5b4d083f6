// What a file changed or would change, for its page. It is worked out in a process of its own, one at a time, and kept.
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { statement } from "../../control/control.js";
import type { FileRecord } from "../../control/files.js";
import { deliveryById } from "../../control/joined-files.js";
import { faultOf } from "../../intake/fault.js";
import { digestOf } from "../../intake/reading.js";
import { whyNot } from "../../repair/decide.js";
import type { FileChanges } from "../changes/changes.js";
import { startChild, type Child } from "../serve/child-process.js";
import type { Serving } from "../serve/service.js";
import type { PageWorker } from "./page-worker.js";

/** Most are known within this. For the others, the page opens without them and then refreshes. */
const WAIT_MS = 2500;
const MOST_KEPT = 100;
/** A fault may be the target's, and pass. */
const FAULT_KEPT_MS = 10_000;
/** A larger load's changes cost the target a long read, so they wait to be asked for. */
const MOST_ROWS_UNASKED = 200_000;

export type ShownChanges = { found: FileChanges } | { fault: string } | "working" | "on request";

export type ChangesReader = ReturnType<typeof startChangesReader>;

export function startChangesReader(serving: Serving) {
  const kept = new Map<string, Promise<ShownChanges>>();
  const oneAtATime = pLimit(1);
  let child: Child<PageWorker> | undefined;

  async function work(id: number): Promise<ShownChanges> {
    child = startChild<PageWorker>("./page-worker.js", "compared the rows");
    return child.calls
      .changes(serving.current().home, id)
      .catch((error: unknown) => ({ fault: faultOf(error).message }))
      .finally(child.stop);
  }

  /** A loaded file's changes stand for as long as its load does. Any other's follow its entity's loads and its spec. */
  function stateOf({ id, status, loadId, changedAt, entity }: FileRecord): string {
    const { home, specs } = serving.current();
    if (status === "loaded") return `${id} ${loadId} ${changedAt}`;
    const loads = "SELECT count(*) || ' ' || total(loadId) FROM files WHERE status = 'loaded' AND entity = ?";
    return [id, changedAt, digestOf(specs), statement(home, loads).pluck().get(entity)].join(" ");
  }

  return {
    /** Null for a file that has not loaded and waits for no approval. */
    async of(id: number, isAsked: boolean): Promise<ShownChanges | null> {
      const { home } = serving.current();
      const record = deliveryById(home, id);
      if (!record || (record.status !== "loaded" && whyNot(home, "approve", record))) return null;
      const state = stateOf(record);
      if (!kept.has(state)) {
        if (record.status === "loaded" && record.counts!.received > MOST_ROWS_UNASKED && !isAsked) return "on request";
        const result = oneAtATime(() => work(id));
        kept.set(state, result);
        void result.then((shown) => {
          if (typeof shown === "object" && "fault" in shown)
            setTimeout(() => kept.delete(state), FAULT_KEPT_MS).unref();
        });
        if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value!);
      }
      return Promise.race([kept.get(state)!, sleep(WAIT_MS, "working" as const, { ref: false })]);
    },
    stop(): void {
      oneAtATime.clearQueue();
      void child?.stop();
    },
  };
}
