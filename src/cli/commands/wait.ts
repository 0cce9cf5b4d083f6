import type { Command } from "commander";
import { examples, homeOf, wantsJson } from "../context.js";
import { EXIT, raiseExit } from "../exit-status.js";
import { print, printJson, warn } from "../output.js";
import { reportFaults } from "../print-file.js";

export function addWaitCommand(program: Command): void {
  program
    .command("wait")
    .description("wait until a feed has loaded or skipped a date")
    .argument("<feed>", "ENTITY@SOURCE, or ENTITY for all of its sources")
    .argument("<date>", "a date, or DATE#NUMBER")
    .option("--timeout <time>", "when to give up and exit with 1, such as 30s, 10m or 2h; 0 checks once", "2h")
    .addHelpText("after", examples("gateway wait CUSTOMER 2027-01-04 --timeout 30m && dbt build"))
    .action(async (feed: string, date: string, { timeout }: { timeout: string }, command: Command) => {
      const { waitedInWords, waitFor } = await import("../../operations/wait.js");
      const { feeds, faults } = await waitFor(await homeOf(command), { feed, date, timeout }, warn);
      for (const waited of feeds) {
        if (wantsJson(command)) printJson(waited);
        else print(waitedInWords(waited));
        if (waited.status === "waiting") raiseExit(EXIT.attention);
      }
      reportFaults(faults);
    });
}
