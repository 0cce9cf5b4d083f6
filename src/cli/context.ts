// What a command needs from the options that every command shares. Commander passes an action its command last.
import { userInfo } from "node:os";
import type { Command } from "commander";
import type { Home } from "../operations/home.js";

export function homeDirOf(command: Command): string {
  return command.optsWithGlobals<{ home?: string }>().home || process.env.GATEWAY_HOME || ".";
}

export async function homeOf(command: Command): Promise<Home> {
  const { openHome } = await import("../operations/home.js");
  return openHome(homeDirOf(command));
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
