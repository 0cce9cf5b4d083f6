// The two ends of a child process of `serve`.
import { fork, type ChildProcess } from "node:child_process";
import { fileURLToPath } from "node:url";

/** Starts a built `*-worker.ts`. */
export function forkWorker(file: string): ChildProcess {
  const script = fileURLToPath(new URL(file, import.meta.url));
  return fork(script, { serialization: "advanced", stdio: ["ignore", "ignore", "inherit", "ipc"] });
}

/** A terminal or a service manager signals the whole group, and `serve` decides how long its child may go on. */
export function followParent(onSignal = () => {}): void {
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  // Not by `exit`, which waits for threads that may be in the middle of a long statement.
  const die = () => process.kill(process.pid, "SIGKILL");
  if (process.connected) process.on("disconnect", die);
  else die();
}
