import type { Command } from "commander";
import { addSpecCommands } from "./commands/spec.js";

/** In the order of `--help`. Each imports its operation only when it runs, so that every command starts quickly. */
const COMMAND_GROUPS: ((program: Command) => void)[] = [
  // One entry for each file in commands/.
  addSpecCommands,
];

export function addCommands(program: Command): void {
  for (const add of COMMAND_GROUPS) add(program);
}
