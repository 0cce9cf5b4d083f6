import type { Command } from "commander";
import { UsageError } from "../../values/errors.js";
import { examples } from "../context.js";
import { NEEDED_REASON, runRepair, YES } from "../run-repair.js";

const COMMANDS = {
  skip: {
    does: "stop waiting for a date whose file will not come",
    shown: [
      'gateway skip SALES@DEL01 2009-07-04 --reason "closed for stocktaking"',
      'gateway skip EVENTS 2009-07-04#3 --reason "the sender lost it"',
      'gateway skip --all 2009-12-25..2009-12-26 --reason "Christmas"',
    ],
  },
  unskip: {
    does: "undo a skip, and wait for that date's file again",
    shown: ['gateway unskip SALES@DEL01 2009-07-04 --reason "the shop was open after all"'],
  },
};

export function addSkipCommands(program: Command): void {
  for (const name of ["skip", "unskip"] as const) {
    program
      .command(name)
      .description(COMMANDS[name].does)
      .usage("<feed> <date> --reason <text>")
      .argument("[feed]", "ENTITY or ENTITY@SOURCE; leave it out with --all")
      .argument("[date]", "a date, a range FROM..TO, or DATE#NUMBER for one of a date's files")
      .option("--all", "for every feed")
      .option(...NEEDED_REASON)
      .option(...YES)
      .addHelpText("after", examples(...COMMANDS[name].shown))
      .action(async (first: string | undefined, second: string | undefined, { all }, command: Command) => {
        if (!first || (all ? second : !second)) throw new UsageError("Give a feed and a date, or --all and a date.");
        const work = (await import("../../operations/repairs/skips.js"))[name];
        await runRepair(command, (home, by, listener) => work(home, all ? null : first, second ?? first, by, listener));
      });
  }
}
