import type { Command } from "commander";
import { UsageError } from "../../values/errors.js";
import { examples } from "../context.js";
import { REASON, runRepair, YES } from "../run-repair.js";

export function addSkipCommands(program: Command): void {
  program
    .command("skip")
    .description("declare that a date, or FROM..TO, will not come")
    .usage("<feed> <date> --reason <text>")
    .argument("[feed]", "left out with --all")
    .argument("[date]")
    .option("--all", "for every feed")
    .option(...REASON)
    .option(...YES)
    .addHelpText(
      "after",
      examples(
        'gateway skip SALES@DEL01 2009-07-04 --reason "closed for stocktaking"',
        'gateway skip --all 2009-12-25..2009-12-26 --reason "Christmas"',
      ),
    )
    .action(async (first: string | undefined, second: string | undefined, { all }, command: Command) => {
      if (!first || (all ? second : !second)) throw new UsageError("Give a feed and a date, or --all and a date.");
      const { skip } = await import("../../operations/repairs/skips.js");
      await runRepair(command, (home, by, listener) => skip(home, all ? null : first, second ?? first, by, listener));
    });
}
