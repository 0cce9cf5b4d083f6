import { setTimeout as sleep } from "node:timers/promises";
import type { Task } from "../operations/page/tasks.js";

/** Most tasks end within this, and their page then opens on the result. */
const WAIT_MS = 3000;

export async function pathTo(task: Task): Promise<string> {
  await Promise.race([task.done, sleep(WAIT_MS, 0, { ref: false })]);
  return `/tasks/${task.id}`;
}
