import { createBirpc } from "birpc";
import type { RepairListener } from "../repairs/decisions.js";
import { forkWorker } from "../serve/child-process.js";
import type { PageWorker } from "./page-worker.js";

export type Child = ReturnType<typeof startChild>;

/** Calls to a process that has ended are rejected. */
export function startChild(listener: Partial<RepairListener> = {}) {
  const child = forkWorker("./page-worker.js");
  const calls = createBirpc<PageWorker, object>(listener, {
    post: (message) => child.send(message, () => {}),
    on: (onMessage) => child.on("message", onMessage),
    timeout: -1,
  });
  const end = (how: unknown) => calls.$close(new Error(`The process that did this work ended (${how}).`));
  child.on("error", end).on("close", (code, signal) => end(signal ?? `status ${code}`));
  return { calls, stop: () => void child.kill("SIGKILL") };
}
