import type { Command } from "commander";
import { confirm, showPreview } from "../confirm.js";
import { examples, wantsJson } from "../context.js";
import { NEEDED_REASON, runRepair, YES } from "../run-repair.js";

export function addEraseCommand(program: Command): void {
  program
    .command("erase")
    .description("erase a person's data from tables, stored files and later files")
    .argument("<entity>", "ENTITY, or ENTITY@SOURCE for one source's keys only")
    .argument("<key...>", "the keys of the rows; in a key of several columns, put | or commas between the values")
    .option(...NEEDED_REASON)
    .option(...YES)
    .addHelpText(
      "after",
      "\nIt lists what it will erase and what it cannot reach, and asks first. It cannot be undone.\n" +
        examples('gateway erase CUSTOMER 1042 1077 --reason "request 2026-114"'),
    )
    .action(async (feed: string, keys: string[], { yes }: { yes?: true }, command: Command) => {
      const { checkReason, erase, previewErase } = await import("../../operations/repairs/erase.js");
      const request = { action: "erase", feed, keys } as const;
      await runRepair(command, async (home, by, listener) => {
        checkReason(by);
        const preview = await previewErase(home, request);
        await showPreview(preview, wantsJson(command));
        if (!yes) await confirm();
        return erase(home, request, by, listener, preview.token);
      });
    });
}
