// What a command needs from the options that every command shares. Commander passes an action its command last.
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

/** For `addHelpText("after", …)`. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}
