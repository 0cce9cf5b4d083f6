// What the repair commands share: their options, and how their work is shown.
import type { Command } from "commander";
import type { Home } from "../operations/home.js";
import type { Decider, RepairListener } from "../operations/repairs/decisions.js";
import type { Fault } from "../operations/run.js";
import { note } from "./confirm.js";
import { homeOf, wantsJson, whoIsAsking } from "./context.js";
import { printFile, reportFaults, reportFile } from "./print-file.js";
import { progressBar } from "./progress-bar.js";

export const REASON = ["--reason <text>", "why; it is recorded with your name and the time"] as const;
/** For a command whose operation refuses to go without one. */
export const NEEDED_REASON = [REASON[0], `required: ${REASON[1]}`] as const;
export const YES = ["-y, --yes", "go ahead without asking"] as const;
export const FORCE = [
  "--force",
  "go ahead even if a later file would not load again; its feed then stops at that file",
] as const;

export function deciderOf(command: Command): Decider {
  return { who: whoIsAsking(), reason: command.opts<{ reason?: string }>().reason ?? null };
}

export async function runRepair(
  command: Command,
  work: (home: Home, by: Decider, listener: RepairListener) => Promise<Fault[]>,
) {
  const json = wantsJson(command);
  const home = await homeOf(command);
  const { onProgress, clear } = await progressBar();
  const faults = await work(home, deciderOf(command), {
    onProgress,
    onNote: (text) => note(text, json),
    onFile(file) {
      clear();
      if (!file.pruned) reportFile(file, json);
      else if (json) printFile(file, json);
    },
  }).finally(clear);
  reportFaults([...faults, ...(await (await import("../operations/events.js")).sendEvents(home))]);
}
