import { fork } from "node:child_process";
import { fileURLToPath } from "node:url";
import { createBirpc } from "birpc";
import type { RepairListener } from "../repairs/decisions.js";
import type { PageWorker } from "./page-worker.js";

export type Child = ReturnType<typeof startChild>;

/** Calls to a process that has ended are rejected. */
export function startChild(listener: Partial<RepairListener> = {}) {
  const script = fileURLToPath(new URL("./page-worker.js", import.meta.url));
  const child = fork(script, { serialization: "advanced", stdio: ["ignore", "ignore", "inherit", "ipc"] });
  const calls = createBirpc<PageWorker, object>(listener, {
    post: (message) => child.send(message, () => {}),
    on: (onMessage) => child.on("message", onMessage),
    timeout: -1,
  });
  const end = (how: unknown) => calls.$close(new Error(`The process that did this work ended (${how}).`));
  child.on("error", end).on("close", (code, signal) => end(signal ?? `status ${code}`));
  return { calls, stop: () => void child.kill("SIGKILL") };
}
