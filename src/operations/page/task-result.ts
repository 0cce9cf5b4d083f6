// How a task has turned out, in the word or two that head its page.
import { deliveryById } from "../../control/joined-files.js";
import type { Home } from "../../home/home.js";
import type { Task } from "./tasks.js";

export function resultOf(home: Home, { outcome, files, confirmedAs }: Pick<Task, "outcome" | "files" | "confirmedAs">) {
  if (!outcome) return "running";
  if (outcome.ended) return outcome.ended;
  if (outcome.preview) return confirmedAs ? "confirmed" : outcome.preview.isEmpty ? "nothing to do" : "preview";
  // A file that was left held goes on by itself, so its status of today counts.
  const statuses = [...files].map(([id, status]) => (status === "held" ? deliveryById(home, id)?.status : status));
  if (statuses.includes("quarantined")) return "ended in quarantine";
  return statuses.includes("held") ? "held" : "done";
}
