// The two ends of a child process of `serve`. Each end calls the other's functions.
import { fork } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { createBirpc } from "birpc";
import type { RepairListener } from "../repairs/repairing.js";

/** How long a child may take to finish once `serve` is told to stop. Whatever it does is safe to cut short. */
const STOP_GRACE_MS = 3000;

/** What a call to a child that has ended is rejected with. */
export class ChildEnded extends Error {}

export type Child<Calls extends object> = ReturnType<typeof startChild<Calls>>;

/** Starts a built `*-worker.ts`. `task` ends the words "The process that …". */
export function startChild<Calls extends object>(file: string, task: string, listener: Partial<RepairListener> = {}) {
  const script = fileURLToPath(new URL(file, import.meta.url));
  const child = fork(script, { serialization: "advanced", stdio: ["ignore", "ignore", "inherit", "ipc"] });
  const calls = createBirpc<Calls, object>(listener, {
    post: (message) => child.send(message, () => {}),
    on: (onMessage) => child.on("message", onMessage),
    timeout: -1,
  });
  const ended = new Promise<Error>((resolve) => {
    child.on("error", resolve).on("close", (code, signal) => {
      resolve(new ChildEnded(`The process that ${task} ended (${signal ?? `status ${code}`}). Nothing is lost.`));
    });
  }).then((error) => calls.$close(error));
  return {
    calls,
    stop(): Promise<void> {
      child.kill("SIGKILL");
      return ended;
    },
  };
}

export async function withinGrace(work: Promise<unknown>): Promise<void> {
  await Promise.race([work, sleep(STOP_GRACE_MS, 0, { ref: false })]);
}

type ParentListener = Required<Pick<RepairListener, "onFile" | "onNote" | "onProgress">>;

/** Returns the parent's listener. An error loses its class on the way, so a call answers with its faults as data. */
export function answerParent(calls: object): ParentListener {
  // A terminal or a service manager signals the whole group, and `serve` decides how long its child may go on.
  process.on("SIGINT", () => {}).on("SIGTERM", () => {});
  // Not by `exit`, which waits for threads that may be in the middle of a long statement.
  const die = () => process.kill(process.pid, "SIGKILL");
  if (process.connected) process.on("disconnect", die);
  else die();

  const parent = createBirpc<ParentListener, object>(calls, {
    post: (message) => process.send!(message, () => {}),
    on: (onMessage) => process.on("message", onMessage),
    eventNames: ["onFile", "onNote", "onProgress"],
  });
  return { onFile: parent.onFile, onNote: parent.onNote, onProgress: parent.onProgress };
}
