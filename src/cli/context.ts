// What a command needs from the options that every command shares. Commander passes an action its command last.
import { userInfo } from "node:os";
import type { Command } from "commander";
import type { FileView } from "../operations/file-view.js";
import type { Home } from "../operations/home.js";
import { warn } from "./output.js";

export function homeDirOf(command: Command): string {
  return command.optsWithGlobals<{ home?: string }>().home || process.env.GATEWAY_HOME || ".";
}

/** A pass finishes a repair by itself, and `doctor` must work on a home whose records cannot be read. */
const LEAVE_REPAIRS = ["run", "load", "serve", "doctor"];

/** No command goes on with a repair half done, unless that repair cannot be finished now. */
export async function homeOf(command: Command): Promise<Home> {
  const { openHome, hasUnfinishedRepair } = await import("../operations/home.js");
  const home = openHome(homeDirOf(command));
  if ((command.parent?.parent || !LEAVE_REPAIRS.includes(command.name())) && hasUnfinishedRepair(home)) {
    const { finishRepair } = await import("../operations/repairs/repairing.js");
    const onFile = ({ file, status }: FileView) => warn(`${file} is ${status}.`);
    for (const { message } of await finishRepair(home, { onFile, onNote: warn })) warn(message);
  }
  return home;
}

export function wantsJson(command: Command): boolean {
  return command.optsWithGlobals<{ json?: boolean }>().json ?? false;
}

/** Who a decision is recorded for. In a container, a user may have a number and no name. */
export function whoIsAsking(): string {
  try {
    return process.env.SUDO_USER || userInfo().username;
  } catch {
    return `user ${process.getuid?.()}`;
  }
}

/** For `addHelpText("after", …)`. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}
