import type { Command } from "commander";
import { examples, homeDirOf, wantsJson } from "../context.js";
import { print, printJson } from "../output.js";

export function addInitCommand(program: Command): void {
  program
    .command("init")
    .description("create a home (the gateway's folder) with a working example")
    .argument("[dir]", "the folder (default: as for --home)")
    .addHelpText(
      "after",
      `\nIt also writes a .gitignore, and overwrites nothing.\n${examples("gateway init /srv/gateway")}`,
    )
    .action(async (dir: string | undefined, _, command: Command) => {
      const { init } = await import("../../operations/init.js");
      const { home, created } = await init(dir ?? homeDirOf(command));
      if (wantsJson(command)) return printJson({ home, created });
      if (created.length === 0) return print(`${home} is a home already. Nothing was changed.`);
      print(`Made a home in ${home}:\n${created.map((name) => `  ${name}`).join("\n")}\n`);
      print(
        "In that folder, try:\n  gateway run      load what is in the inbox\n  gateway status   see where each feed stands",
      );
      print("  gateway serve    keep watching the inbox");
    });
}
